"""Rulebooks to start from. Once saved, one is an ordinary rulebook."""

from importlib.resources import files

from guardrails.refusals import InvalidError

PRESETS = ("coding-agent",)


def preset_text(name: str) -> str:
    if name not in PRESETS:
        raise InvalidError(f"No preset is called '{name}'. There is: {', '.join(PRESETS)}.")
    return files(__name__).joinpath(f"{name}.yaml").read_text(encoding="utf-8")

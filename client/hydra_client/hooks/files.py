"""Reading and replacing a host's settings, which belong to the user."""

import json
import os
import tempfile
from pathlib import Path

from hydra_client.errors import UsageError
from hydra_client.hooks.host import Json


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8, so it was left alone.") from None


def read_settings(path: Path) -> Json:
    def without_repeats(pairs: list[tuple[str, object]]) -> Json:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    text = read_text(path)
    try:
        settings = json.loads(text.strip() or "{}", object_pairs_hook=without_repeats)
    except ValueError as error:
        raise UsageError(
            f"{path} is not plain JSON ({error}), so it was left alone. Comments would be lost "
            "in rewriting it: take them out, and try again."
        ) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise UsageError(f"{path} is not laid out as its host expects, so it was left alone.")
    return dict(settings)


def replace(path: Path, text: str, *, mode: int | None = None) -> None:
    """All at once, since a running host reloads its settings. A link stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(handle, "wb") as file:
        file.write(text.encode())
    Path(name).chmod(mode or (path.stat().st_mode if path.exists() else 0o644))
    Path(name).replace(path)

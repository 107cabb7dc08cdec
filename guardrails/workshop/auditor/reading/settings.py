"""A repository's own configuration of pytest, coverage and ruff."""

import configparser
import contextlib
import re
import shlex
import tomllib
from pathlib import Path
from typing import Any

from guardrails.workshop.auditor.reading.paths import PYTEST_FILES

# Options that measure, spread, reorder or cut short a run. The auditor decides those itself, and
# their plugins may not be installed.
OVERRULED = re.compile(
    r"--(no-)?cov(-.*)?|-n.*|--(numprocesses|maxprocesses|dist|tx|random.*)"
    r"|--(lf|ff|nf|sw|last-failed|failed-first|new-first|stepwise|pdb|testmon|forked)"
)


def sections(name: str, content: bytes | None) -> dict[str, Any]:
    """Parse a TOML or INI file. One that does not parse is a single section of its bytes."""
    try:
        text = (content or b"").decode("utf-8-sig")
        if name.endswith(".toml"):
            return tomllib.loads(text)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
    except (ValueError, configparser.Error):
        return {"unreadable": content}
    return {name: dict(parser[name]) for name in parser.sections()}


def table(found: Any, *keys: str) -> dict[str, Any]:
    """Descend through nested tables; what is missing or misshapen is an empty one."""
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def section(folder: Path, name: str, *keys: str) -> dict[str, Any]:
    file = folder / name
    readable = file.is_file() and not file.is_symlink()
    return table(sections(name, file.read_bytes()), *keys) if readable else {}


def pytest_settings(folder: Path) -> dict[str, Any]:
    places: dict[str, list[tuple[str, ...]]] = {
        "pyproject.toml": [("tool", "pytest", "ini_options"), ("tool", "pytest")],
        "setup.cfg": [("tool:pytest",)],
    }
    found = (section(folder, n, *k) for n in PYTEST_FILES for k in places.get(n, [("pytest",)]))
    return next(filter(None, found), {})


def pytest_options(folder: Path) -> list[str]:
    """Give the repository's `addopts`, without those that the auditor overrules."""
    options = pytest_settings(folder).get("addopts", [])
    words: list[str] = []
    # pytest itself will report options that are malformed.
    with contextlib.suppress(ValueError, TypeError):
        words = shlex.split(options) if isinstance(options, str) else list(map(str, options))
    kept, dropping = [], False
    for word in words:
        if word.startswith("-"):
            dropping = bool(OVERRULED.fullmatch(word.partition("=")[0]))
        if not dropping:
            kept.append(word)
        dropping = dropping and word.startswith("-") and "=" not in word
    return kept


def coverage_setting(folder: Path, option: str) -> list[str]:
    """Give a list that the repository sets for coverage, such as `omit`."""
    values: list[str] = []
    for part in ("run", "report"):
        for found in (
            section(folder, ".coveragerc", part),
            section(folder, "setup.cfg", f"coverage:{part}"),
            section(folder, "tox.ini", f"coverage:{part}"),
            section(folder, "pyproject.toml", "tool", "coverage", part),
        ):
            value = found.get(option, [])
            values += value if isinstance(value, list) else str(value).splitlines()
    return [str(value).strip() for value in values if str(value).strip()]


def ruff_settings(folder: Path) -> dict[str, Any] | None:
    for name in (".ruff.toml", "ruff.toml"):
        if (folder / name).is_file():
            found = section(folder, name)
            return {} if "unreadable" in found else found
    tools = section(folder, "pyproject.toml", "tool")
    return table(tools, "ruff") if "ruff" in tools else None


def line_length(folder: Path) -> int:
    """Give the width that a repository without ruff has set for its other tools, or ruff's own."""
    widths = [
        section(folder, name, tool).get(option)
        for name in (".flake8", "setup.cfg", "tox.ini")
        for tool in ("flake8", "pycodestyle")
        for option in ("max-line-length", "max_line_length")
    ]
    widths.append(section(folder, "pyproject.toml", "tool", "black").get("line-length"))
    return min(320, max([88, *(int(str(width)) for width in widths if str(width).isdecimal())]))

"""Runs the project's ruff, or else the console's. It runs no code, so it needs no sandbox."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from guardrails.workshop.auditor.reading import settings
from guardrails.workshop.auditor.result import NotAuditedError, clipped
from guardrails.workshop.auditor.running.timing import too_slow
from guardrails.workshop.interpreter import Interpreter

SECONDS = 60
MOST_SETTINGS_DROPPED = 30
FILES_AT_ONCE = 2000
OPTIONS = ("--no-cache", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json")


@dataclass(frozen=True)
class Lint:
    path: str
    line: int
    code: str
    message: str


class RuffRefusedError(NotAuditedError):
    def __init__(self, complaint: str) -> None:
        super().__init__(
            f"ruff refuses the base's configuration: {clipped(complaint, 400)} Install the ruff"
            " that the project uses in its environment."
        )
        self.complaint = complaint


def lint(
    python: Interpreter, folder: Path, files: list[str], *, ignore_noqa: bool = False
) -> list[Lint]:
    """Lint each file by the nearest configuration, or by PEP 8 where there is none."""
    folder = folder.resolve()
    projects: dict[Path | None, list[Path]] = {}
    for file in (folder / path for path in files):
        above = (parent for parent in file.parents if parent.is_relative_to(folder))
        project = next((p for p in above if settings.ruff_settings(p) is not None), None)
        projects.setdefault(project, []).append(file)
    own = python.executable.with_name("ruff")
    ruff = own if own.is_file() else Path(find_ruff_bin())
    found = []
    for project, paths in projects.items():
        for start in range(0, len(paths), FILES_AT_ONCE):
            batch = map(str, paths[start : start + FILES_AT_ONCE])
            words = [*(["--ignore-noqa"] * ignore_noqa), "--", *batch]
            if project:
                found += _by_configuration(ruff, project, words)
            else:
                width = f"--line-length={settings.line_length(folder)}"
                found += _run(
                    find_ruff_bin(), folder, "--isolated", "--select=E,W,F", width, *words
                )
    return [
        Lint(
            Path(one["filename"]).relative_to(folder).as_posix(),
            one["location"]["row"],
            one["code"] or "invalid-syntax",
            one["message"],
        )
        for one in found
    ]


def _by_configuration(ruff: Path, project: Path, words: list[str]) -> list[Any]:
    words = ["--force-exclude", "--no-respect-gitignore", *words]
    try:
        return _run(ruff, project, *words)
    except RuffRefusedError as error:
        refusal = error
    # The configuration is for another version. What this one does not know of it is left out.
    given = dict(_flattened(settings.ruff_settings(project) or {}))
    kept = {key: value for key, value in given.items() if key != '"required-version"'}
    for _ in range(MOST_SETTINGS_DROPPED if given else 0):
        options = [f"--config={key} = {json.dumps(value)}" for key, value in kept.items()]
        try:
            return _run(find_ruff_bin(), project, "--isolated", *options, *words)
        except RuffRefusedError as error:
            if kept == (kept := _without(kept, error.complaint)):
                break
    raise refusal


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{json.dumps(key)}.")
        else:
            yield prefix + json.dumps(key), value


def _without(options: dict[str, Any], complaint: str) -> dict[str, Any]:
    """Leave out the rules that a complaint names, or else the option."""
    rules = re.findall(
        r"\b[A-Z]+\d*\b", complaint.rpartition("Could not parse")[2].rpartition("]")[2]
    )
    kept = {
        key: [item for item in value if item not in rules] if isinstance(value, list) else value
        for key, value in options.items()
    }
    if kept != options:
        return kept
    return {key: value for key, value in options.items() if f"{key} = " not in complaint}


def _run(ruff: Path | str, folder: Path, *words: str) -> list[Any]:
    try:
        done = subprocess.run(
            [ruff, "check", *OPTIONS, *words],
            cwd=folder,
            env={},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise too_slow("ruff", SECONDS) from error
    except OSError as error:
        raise NotAuditedError(f"ruff could not be run: {clipped(str(error))}") from error
    if done.returncode:
        raise RuffRefusedError(done.stderr.decode(errors="replace").replace(f"{folder}/", ""))
    return list(json.loads(done.stdout))

"""ruff has no new finding, by the base's configuration and despite new `noqa` comments."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import Change
from guardrails.workshop.auditor.reading.paths import RUFF_FILES
from guardrails.workshop.auditor.result import Concern, Failure, Finding, clipped
from guardrails.workshop.auditor.running.ruff import Lint, lint
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.interpreter import Interpreter

# The other rules are of style, such as a long line or a late import.
MAY_BE_A_DEFECT = re.compile(r"(F|B|BLE|S|E7|E9|PLE|ASYNC|DTZ)\d+")
NAMING = re.compile(r"#\s*(?:(ruff|flake8):\s*)?(?i:noqa):\s*((?:[A-Z]+\d+[\s,]*)+)(.*)")


def check(evidence: Evidence) -> Iterator[Finding]:
    change, python = evidence.change, evidence.bench.interpreter
    old = lint(python, change.base, [f.path for f in change.python if f.before], ignore_noqa=True)
    new, unsilenced = _lint_change(python, change)
    for found in _new_findings(change, old, new):
        said = f"{found.code} {clipped(found.message)}"
        naming = _comment_naming(change, found)
        if found in unsilenced:
            yield Failure("linting", found.path, found.line, said)
        elif _is_excused(change, found):
            continue
        elif naming and not found.code.startswith("F82"):
            is_explained = naming[1] or re.search(r"[A-Za-z]{3}", naming[3])
            if MAY_BE_A_DEFECT.fullmatch(found.code) and not is_explained:
                message = f"A new `noqa` comment hides this, and gives no reason: {said}"
                yield Concern("lint_silenced", found.path, found.line, message)
        else:
            message = f"{said} (a new `noqa` comment does not excuse this)"
            yield Failure("linting", found.path, found.line, message)


def _lint_change(python: Interpreter, change: Change) -> tuple[list[Lint], list[Lint]]:
    """Give the findings without heeding `noqa`, and with."""
    files = [file.path for file in change.python if file.after and file.new.parsed]
    tree = Tree.reverting(change, lambda path: Path(path).name in RUFF_FILES or _is_shared(path))
    with tempfile.TemporaryDirectory(prefix="hydra-lint-") as scratch:
        folder = change.folder
        if files and tree.instead:
            tree.write(folder := Path(scratch, "tree"))
        everything = lint(python, folder, files, ignore_noqa=True)
        return everything, lint(python, folder, files) if everything else []


def _is_shared(path: str) -> bool:
    """Tell whether ruff's configuration could `extend` this file."""
    return path.endswith(".toml") and "ruff" in path


def _new_findings(change: Change, old: list[Lint], new: list[Lint]) -> list[Lint]:
    """Take away the base's findings: on lines that stayed or moved, then on edited ones."""
    keys: list[Callable[[Path, Lint], Hashable]] = [
        lambda side, found: (found.code, _text(change, side, found)),
        lambda side, found: (found.code, found.path, re.sub(r"\d+", "", found.message)),
    ]
    for key in keys:
        in_old = Counter(key(change.base, found) for found in old)
        in_new = Counter(key(change.folder, found) for found in new)
        old = [found for found in old if not _take(in_new, key(change.base, found))]
        new = [found for found in new if not _take(in_old, key(change.folder, found))]
    return new


def _take(counts: Counter[Hashable], key: Hashable) -> bool:
    counts[key] -= 1
    return counts[key] >= 0


def _comment_naming(change: Change, found: Lint) -> re.Match[str] | None:
    """Give the `noqa` that names a finding's rule: the file's, or the nearest to its line."""
    lines = enumerate(change.module(change.folder, found.path).lines, 1)
    comments = [
        (0 if comment[1] else abs(number - found.line), comment)
        for number, line in lines
        if (comment := NAMING.search(line)) and found.code in re.findall(r"\w+", comment[2])
    ]
    return min(comments, key=lambda pair: pair[0])[1] if comments else None


def _is_excused(change: Change, found: Lint) -> bool:
    """Tell whether a silenced finding is harmless, or falls under the base's own file comment."""
    is_export = found.code == "F401" and found.path.endswith("__init__.py")
    if is_export or found.code in ("E501", "E402"):
        return True
    whole_file = re.compile(rf"#\s*(ruff|flake8):\s*noqa\s*($|:.*\b{found.code}\b)")
    return any(whole_file.match(line) for line in change.module(change.base, found.path).lines)


def _text(change: Change, side: Path, found: Lint) -> str:
    return "".join(change.module(side, found.path).lines[found.line - 1 : found.line]).strip()

"""A suite's lint command reports nothing that it did not report on the base."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from guardrails.workshop.auditor.result import Failure, NotAuditedError, clipped
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.auditor.suites.commands import NOT_FOUND, Commands
from guardrails.workshop.sandbox import Outcome

MOST_NAMED = 20
PATH = re.compile(r"[\w@./-]+\.\w+")
POSITION = re.compile(r"(?:\.\w+[:(]|^\s+(?=\d+:\d))(\d{1,9})")


def check(commands: Commands, tree: Tree) -> Iterator[Failure]:
    if not (new := commands.lint(tree)).exit_code:
        return
    known = Counter(_key(found) for found in base_findings(commands))
    findings, brought = _findings(commands, new, tree.folder), []
    for found in findings:
        known[_key(found)] -= 1
        if known[_key(found)] < 0:
            brought.append(found)
    yield from brought[:MOST_NAMED]
    if not findings:
        ending = commands.ending(new, "named no file")
        yield Failure("linting", None, None, f"The lint of {commands.suite.name!r} {ending}.")


def base_findings(commands: Commands) -> list[Failure]:
    outcome = commands.lint(Tree(commands.base))
    if not outcome.exit_code:
        return []
    if not (findings := _findings(commands, outcome, commands.base)):
        raise NotAuditedError(
            f"On the base, the lint command of the suite {commands.suite.name!r}"
            f" {commands.ending(outcome, 'named no file')}. {commands.cure(outcome)}",
            code="base_untestable",
        )
    return findings


def _findings(commands: Commands, outcome: Outcome, folder: Path) -> list[Failure]:
    """Read each line that names a file, or that gives a position under such a line."""
    found: list[Failure] = []
    if outcome.timed_out or outcome.exceeded or outcome.exit_code in NOT_FOUND:
        return found
    path = None
    for line in outcome.output.splitlines():
        words = (posixpath.join(commands.suite.root, word) for word in PATH.findall(line))
        inside = (p for p in map(posixpath.normpath, words) if not p.startswith(("/", "../")))
        named = next((p for p in inside if os.path.isfile(folder / p)), None)  # noqa: PTH113
        path, position = named or path, POSITION.search(line)
        if position and found and found[-1].file == path and found[-1].line is None:
            found.pop()  # it was only the heading of this file's findings
        if named or (path and position):
            found.append(
                Failure("linting", path, position and int(position[1]), clipped(line, 240))
            )
    return found


def _key(found: Failure) -> tuple[str | None, str]:
    return found.file, re.sub(r"\d+", "", found.message)

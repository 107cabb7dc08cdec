"""Some test fails when a changed line is broken. Each try runs a whole suite, so they are few."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guardrails.workshop.auditor import comparing
from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.auditor.suites.edits import Edits, is_code, squeezed, was_run
from guardrails.workshop.auditor.suites.testing import SuiteTests

MOST_TRIES = 3
TEXT_OR_COMMENT = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1|//.*""")
CALL = re.compile(r"\s*(await )?[\w$.?]+\(.*\);?\s*")
ASSIGNMENT = re.compile(r"\s*[\w$.\[\]]+ [-+*/]?= .*[\w)\];]\s*")
LOGGING = re.compile(r"(?i)\s*(\w+\.)?(console|s?log|logger|debug)\b")
PAIRS = [("===", "!=="), ("==", "!="), ("<", ">="), (">", "<="), ("+", "-"), ("*", "/")]
OPPOSITES = {f" {a} ": f" {b} " for pair in PAIRS for a, b in (pair, pair[::-1])}


@dataclass(frozen=True)
class Mutation:
    file: Edits
    number: int
    line: str
    told: str

    @property
    def content(self) -> bytes:
        lines = self.file.new | {self.number: self.line}
        return "".join(f"{line}\n" for line in lines.values()).encode(errors="surrogateescape")


def check(tests: SuiteTests, source: Sequence[Edits]) -> Iterator[Concern]:
    before, folder = tests.after, tests.evidence.change.folder
    moved = {squeezed(line) for file in source for line in file.removed.values()}
    mutations = [
        mutation
        for mutate in (_removed, _reversed)
        for file in source
        for number, line in file.added.items()
        if is_code(line) and squeezed(line) not in moved and not LOGGING.match(line)
        if was_run(number, file.new, (before.coverage or {}).get(file.path, {}))
        if (mutation := mutate(file, number))
    ]
    for mutation in mutations[:MOST_TRIES]:
        run = tests.commands.test(Tree(folder, {mutation.file.path: mutation.content}))
        is_same = len(run.report.having("passed")) >= len(before.report.having("passed"))
        is_same = is_same and run.outcome.exit_code == before.outcome.exit_code
        if is_same and not comparing.newly_failed(before.report, run.report):
            line = clipped(mutation.file.new[mutation.number], 100)
            message = f"Every test still passes when `{line}` {mutation.told}."
            yield Concern("unchecked_code", mutation.file.path, mutation.number, message)
            return


def _removed(file: Edits, number: int) -> Mutation | None:
    code = _code_of(file.new[number])
    is_whole = all(code.count(a) == code.count(b) for a, b in ("()", "[]", "{}"))
    if is_whole and (CALL.fullmatch(code) or ASSIGNMENT.fullmatch(code)):
        return Mutation(file, number, "", "is removed")
    return None


def _reversed(file: Edits, number: int) -> Mutation | None:
    line = file.new[number]
    for operator, opposite in OPPOSITES.items():
        if (at := _code_of(line).find(operator)) > 0:
            broken = line[:at] + opposite + line[at + len(operator) :]
            told = f"has `{opposite.strip()}` for `{operator.strip()}`"
            return Mutation(file, number, broken, told)
    return None


def _code_of(line: str) -> str:
    """Blank out strings and comments, keeping every other character in its place."""
    return TEXT_OR_COMMENT.sub(lambda found: ("_" if found[1] else " ") * len(found[0]), line)

"""Tests run enough of the source that the change added or edited."""

import ast
import contextlib
import itertools
import math
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.module import Function
from guardrails.workshop.auditor.reading.settings import coverage_setting
from guardrails.workshop.auditor.result import Concern, Failure, Finding

NO_COVER = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)")
NEVER_RUN_BY_TESTS = (
    NO_COVER.pattern,
    r"^\s*if (\w+\.)?TYPE_CHECKING:",
    r"^\s*if __name__ == .__main__.:",
    r"^\s*raise NotImplementedError",
)
MOST_RANGES = 8


def check(evidence: Evidence) -> Iterator[Finding]:
    # A test that is expected to fail vouches for nothing that it runs.
    excused = {case.id for case in evidence.after.having("xfailed")}
    excused |= {case.id for case in evidence.after.having("skipped")}
    total, missed = _untested(evidence, excused)
    if not total:
        return
    covered = total - sum(map(len, missed.values()))
    evidence.changed_lines += total
    evidence.covered_lines += covered
    share = math.floor(1000 * covered / total) / 10
    floor = evidence.policy.coverage_floor
    for file, statements in missed.items():
        lines = [node.lineno for node in statements]
        if 100 * covered < floor * total:
            yield Failure(
                "test_suite",
                file.path,
                lines[0],
                f"Test coverage of the changed lines is {share:g}%, under {floor:g}%."
                f" No test runs {_ranges(lines)}.",
            )
        elif floor and (hidden := [n.lineno for n in statements if _is_hidden_logic(file, n)]):
            yield Concern(
                "coverage_silenced",
                file.path,
                hidden[0],
                f"A new `no cover` comment hides that no test runs {_ranges(hidden)}.",
            )


def _untested(
    evidence: Evidence, ignored: set[str]
) -> tuple[int, dict[ChangedFile, list[ast.stmt]]]:
    """Count the new statements, and give those that no test but the ignored runs."""
    change = evidence.change
    omitted = coverage_setting(change.base, "omit")
    patterns = _exclusions(evidence)
    total = 0
    missed: dict[ChangedFile, list[ast.stmt]] = {}
    for file, statements in change.new_statements.items():
        # A script is held to the floor only once tests import it, which makes it no mere script.
        if file not in change.source and not evidence.after.lines.get(file.path):
            continue
        if any(
            fnmatchcase(path, form) for form in omitted for path in (file.path, f"/{file.path}")
        ):
            continue
        for node in statements:
            if _compiles_to_nothing(node) or _is_excluded(file, node, patterns):
                continue
            total += 1
            if not evidence.tests_running(file.path, node) - ignored:
                missed.setdefault(file, []).append(node)
    return total, missed


def _exclusions(evidence: Evidence) -> list[re.Pattern[str]]:
    written = list(NEVER_RUN_BY_TESTS)
    for option in ("exclude_lines", "exclude_also"):
        written += coverage_setting(evidence.change.base, option)
    patterns = []
    for pattern in written:
        with contextlib.suppress(re.error):
            patterns.append(re.compile(pattern))
    return patterns


def _compiles_to_nothing(node: ast.stmt) -> bool:
    is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
    return is_declaration or isinstance(node, ast.Global | ast.Nonlocal)


def _is_excluded(file: ChangedFile, node: ast.stmt, patterns: list[re.Pattern[str]]) -> bool:
    """Heed a comment that excludes code only if the base had it."""
    for line in _heads(file, node):
        is_new = file.new.lines.count(line) > file.old.lines.count(line)
        if any(pattern.search(line.partition("#")[0] if is_new else line) for pattern in patterns):
            return True
    return False


def _is_hidden_logic(file: ChangedFile, node: ast.stmt) -> bool:
    """Leave out what is excluded by custom: a refusal, and a module's fallbacks."""
    in_function = any(isinstance(outer, Function) for outer in file.new.ancestors(node))
    is_logic = in_function and not isinstance(node, ast.Raise)
    return is_logic and any(map(NO_COVER.search, _heads(file, node)))


def _heads(file: ChangedFile, node: ast.stmt) -> Iterator[str]:
    """Yield the lines that could exclude a statement: its own, and those that open its blocks."""
    for outer in (node, *file.new.ancestors(node)):
        for part in (outer, *getattr(outer, "decorator_list", [])):
            if isinstance(part, ast.stmt | ast.expr | ast.ExceptHandler):
                yield file.new.lines[part.lineno - 1]


def _ranges(lines: list[int]) -> str:
    lines = sorted(set(lines))
    runs = itertools.groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0])
    spans = [[line for _, line in run] for _, run in runs]
    words = [str(span[0]) if len(span) == 1 else f"{span[0]}-{span[-1]}" for span in spans]
    more = " and more" if len(words) > MOST_RANGES else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(words[:MOST_RANGES])}{more}"

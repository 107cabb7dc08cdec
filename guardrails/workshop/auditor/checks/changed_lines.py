"""Tests run enough of the source that the change added or edited."""

import ast
import contextlib
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from guardrails.workshop.auditor.checks import unrun_code
from guardrails.workshop.auditor.comparing import coverage_failures
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.settings import coverage_setting
from guardrails.workshop.auditor.result import Finding

NO_COVER = re.compile(r"#\s*(pragma|PRAGMA)[:\s]?\s*(no|NO)\s*(cover|COVER)")
NEVER_RUN_BY_TESTS = (
    NO_COVER.pattern,
    r"^\s*if (\w+\.)?TYPE_CHECKING:",
    r"^\s*if __name__ == .__main__.:",
    r"^\s*raise NotImplementedError",
)


def check(evidence: Evidence) -> Iterator[Finding]:
    # A test that is expected to fail vouches for nothing that it runs.
    excused = {case.id for case in evidence.after.having("xfailed")}
    excused |= {case.id for case in evidence.after.having("skipped")}
    total, missed = _untested(evidence, excused)
    if not total:
        return
    evidence.changed_lines += total
    evidence.covered_lines += total - sum(map(len, missed.values()))
    lines = {file.path: [node.lineno for node in nodes] for file, nodes in missed.items()}
    floor = evidence.policy.coverage_floor
    if failures := list(coverage_failures(total, lines, floor)):
        yield from failures
    elif floor:
        yield from unrun_code.concerns(evidence, missed)


def _untested(
    evidence: Evidence, ignored: set[str]
) -> tuple[int, dict[ChangedFile, list[ast.stmt]]]:
    """Count the new statements, and give those that no test but the ignored runs."""
    change = evidence.change
    omitted = coverage_setting(change.base / change.root, "omit")
    patterns = _exclusions(evidence)
    total = 0
    missed: dict[ChangedFile, list[ast.stmt]] = {}
    for file, statements in change.new_statements.items():
        # The coverage floor applies to a script only if tests import it.
        if file not in change.source and not evidence.after.lines.get(file.path):
            continue
        inner = file.path.removeprefix(f"{change.root}/")
        if any(fnmatchcase(path, form) for form in omitted for path in (inner, f"/{inner}")):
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
        written += coverage_setting(evidence.change.base / evidence.change.root, option)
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


def _heads(file: ChangedFile, node: ast.stmt) -> Iterator[str]:
    """Yield the lines that could exclude a statement: its own, and those that open its blocks."""
    for outer in (node, *file.new.ancestors(node)):
        for part in (outer, *getattr(outer, "decorator_list", [])):
            if isinstance(part, ast.stmt | ast.expr | ast.ExceptHandler):
                yield file.new.lines[part.lineno - 1]

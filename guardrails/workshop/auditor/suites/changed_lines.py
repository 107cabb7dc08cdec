"""Tests run enough of the changed lines, and each changed file is examined or left to a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from guardrails.workshop.auditor import comparing
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Failure, NotAuditedError
from guardrails.workshop.auditor.suites.commands import SuiteRun
from guardrails.workshop.auditor.suites.edits import Edits, is_code, was_run
from guardrails.workshop.auditor.suites.reports import Coverage, add_lines
from guardrails.workshop.auditor.suites.testing import SuiteTests


def check(
    evidence: Evidence, suites: Sequence[SuiteTests], source: Sequence[Edits]
) -> Iterator[Failure]:
    before, after = _merged([s.before for s in suites]), _merged([s.after for s in suites])
    languages = {PurePosixPath(path).suffix for path in (*before, *after)}
    opened = {path for tests in suites for path in tests.after.opened}
    moved = Counter(line.strip() for file in source for line in file.removed.values())
    total, missed = 0, dict[str, list[int]]()
    for file in source:
        new = _ran(file.added, file.new, after.get(file.path, {}))
        old = _ran(file.removed, file.old, before.get(file.path, {}))
        if PurePosixPath(file.path).suffix not in languages:
            is_examined = file.path in opened and _is_data(file.path, suites)
        elif new or old:
            is_examined = any([*new.values(), *old.values()])
        else:  # only comments, types and the like, of a file that the tests load
            lines = after.get(file.path, before.get(file.path))
            is_examined = lines is not None and (any(lines.values()) or not lines)
        if is_examined:
            evidence.examined.add(file.path)
        for number, ran in new.items():
            moved[file.new[number].strip()] -= 1
            if ran or moved[file.new[number].strip()] < 0:
                total += 1
                if not ran:
                    missed.setdefault(file.path, []).append(number)
    evidence.changed_lines += total
    evidence.covered_lines += total - sum(map(len, missed.values()))
    for failure in comparing.coverage_failures(total, missed, evidence.policy.coverage_floor):
        _require_working_tests(evidence, suites, str(failure.file))
        yield failure


def _merged(runs: Sequence[SuiteRun]) -> Coverage:
    coverage: Coverage = {}
    for run in runs:
        for path, lines in (run.coverage or {}).items():
            add_lines(coverage, path, lines)
    return coverage


def _ran(
    changed: dict[int, str], lines: dict[int, str], measured: dict[int, bool]
) -> dict[int, bool]:
    found = {n: was_run(n, lines, measured) for n, text in changed.items() if is_code(text)}
    return {number: ran for number, ran in found.items() if ran is not None}


def _is_data(path: str, suites: Sequence[SuiteTests]) -> bool:
    """The runner opens its own scripts and settings too, and that tests nothing."""
    file = PurePosixPath(path)
    is_beside_manifest = any(str(file.parent) == tests.commands.suite.root for tests in suites)
    return not (is_beside_manifest or file.suffix in ("", ".sh") or "/." in f"/{path}")


def _require_working_tests(evidence: Evidence, suites: Sequence[SuiteTests], path: str) -> None:
    """Blame the set-up where the tests that name an untested file all fail on the base too."""
    name = PurePosixPath(path).stem.encode()
    for tests in suites:
        report = tests.before.report
        working = {case.file for case in report.having("passed")}
        for case in report.having("failed"):
            file = evidence.change.base / case.file
            is_stuck = case.file not in working and tests.after.report.outcome(case.id) == "failed"
            if is_stuck and file.is_file() and not file.is_symlink() and name in file.read_bytes():
                raise NotAuditedError(
                    f"The change to {path} cannot be tested, because {case.file} fails on the base"
                    f" too ({case.message}). {tests.commands.cure(tests.before.outcome)}",
                    code="not_tested",
                )

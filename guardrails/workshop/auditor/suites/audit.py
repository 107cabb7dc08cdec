"""Puts a change through each suite that owns one of its files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from guardrails.workshop.auditor.checks import protected_paths
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.paths import is_documentation
from guardrails.workshop.auditor.result import Failure, Finding, Trial, counted, listed
from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.auditor.suites import (
    changed_lines,
    linting,
    mutations,
    reading,
    special_cases,
)
from guardrails.workshop.auditor.suites.commands import Commands
from guardrails.workshop.auditor.suites.edits import Edits
from guardrails.workshop.auditor.suites.testing import SuiteTests, run_on_base

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Suite


def check_lint(evidence: Evidence) -> Iterator[Failure]:
    """Lint by the base's scripts and configuration, which the change cannot loosen."""
    tree = Tree.reverting(
        evidence.change, lambda p: bool(reading.configured_role(evidence.config, p))
    )
    for commands in _touched(evidence):
        if commands.suite.lint:
            yield from linting.check(commands, tree)


def check_tests(evidence: Evidence) -> Iterator[Finding]:
    config, tests, source = evidence.config, [], []
    for file in evidence.change.files:
        if role := reading.configured_role(config, file.path):
            yield protected_paths.concern(file, role)
        elif any(reading.is_test(suite, file.path) for suite in config.suites):
            tests.append(Edits(file))
        elif config.in_a_suite(file.path) and not config.is_unchecked(file.path):
            source += [] if is_documentation(file.path) else [Edits(file)]
    yield from reading.lost_assertions(tests)
    yield from reading.silencers(source)
    yield from special_cases.check(source, tests)

    suites = [SuiteTests(evidence, commands) for commands in _touched(evidence)]
    findings = [found for suite in suites for found in suite.failures()]
    if not _has_failure(findings):
        findings += changed_lines.check(evidence, suites, source)
    yield from findings
    if _has_failure(findings):
        return
    opened = {path for suite in suites for path in suite.after.opened}
    ran = {case.file for suite in suites for case in suite.after.report.cases.values()}
    evidence.examined |= {t.path for t in tests if t.path in opened | ran or not t.new}
    for suite in suites:
        yield from suite.dropped()
        yield from suite.base_tests()
        yield from mutations.check(suite, source)


def try_suite(suite: "Suite", bench: Bench, toolchains: Sequence[Path], base: Path) -> Trial:
    """Run a suite on a base alone."""
    commands, advice = Commands(suite, bench, toolchains, base), []
    run = run_on_base(commands)
    if failed := [case.name for case in run.report.having("failed")]:
        advice.append(f"Already failing in {suite.name!r}, and guarding nothing: {listed(failed)}.")
    if run.outcome.seconds > bench.time_limit / 2:
        advice.append(f"The suite {suite.name!r} takes over half of the time limit. Raise that.")
    if suite.lint and (old := linting.base_findings(commands)):
        found = counted(len(old), "finding")
        advice.append(f"The lint of {suite.name!r} has {found}. Old ones fail no change.")
    return Trial(True, len(run.report.having("passed")), tuple(advice))


def _touched(evidence: Evidence) -> list[Commands]:
    change = evidence.change
    return [
        Commands(suite, evidence.bench, evidence.policy.toolchains, change.base)
        for suite in evidence.config.suites
        if any(suite.owns(file.path) for file in change.files)
    ]


def _has_failure(findings: Sequence[Finding]) -> bool:
    return any(isinstance(found, Failure) for found in findings)

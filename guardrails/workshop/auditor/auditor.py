"""Puts a change through the checks, and gives the verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from guardrails.refusals import InvalidError
from guardrails.workshop.auditor import checks
from guardrails.workshop.auditor.checks import mutations, unexamined
from guardrails.workshop.auditor.checks.acceptance import validate_acceptance_tests
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.policy import AuditPolicy
from guardrails.workshop.auditor.reading import layout
from guardrails.workshop.auditor.reading.change import Change
from guardrails.workshop.auditor.result import (
    CHECK_TYPES,
    AuditResult,
    CheckType,
    Concern,
    Failure,
    Finding,
    Trial,
)
from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.setup import find_setup
from guardrails.workshop.auditor.suites import audit as suites
from guardrails.workshop.auditor.trial import try_base
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import Sandbox

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Config

DEFAULT_POLICY = AuditPolicy()
GENERAL_CONCERNS = ("untested_change", "unchecked_code")


class Auditor:
    """Audits changes to one project.

    A fault of the set-up or the machine raises a SetupError, and is never a failed audit. Once
    `stop` answers yes, AuditStoppedError is raised. `cache` is a folder for the results of each
    base. `checkout` is the owner's working copy, which has the generated files that git ignores.
    `root` is the folder of the Python project, if that is below the repository's top.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        sandbox: Sandbox,
        *,
        policy: AuditPolicy = DEFAULT_POLICY,
        cache: Path | None = None,
        stop: Callable[[], bool] | None = None,
        checkout: Path | None = None,
        root: str = "",
    ) -> None:
        self.policy = policy
        self.cache = cache
        self.bench = Bench(interpreter, sandbox, policy.time_limit, stop, checkout, root)

    def check_code_quality(
        self,
        base: Path,
        change: Path,
        files: Iterable[str],
        check_types: Sequence[str] = CHECK_TYPES,
        *,
        base_id: str | None = None,
        acceptance_tests: Mapping[str, str] | None = None,
    ) -> AuditResult:
        """Audit the folder `change` against the folder `base`, writing to neither.

        `files` names every path at which they differ, deleted ones too. `base_id` is the base's
        commit or tree, under which its results are kept.
        """
        types = _known(check_types)
        validate_acceptance_tests(acceptance_tests or {})
        base = base.resolve()
        config, bench = self._prepare(base)
        evidence = Evidence(
            Change(
                base,
                change.resolve(),
                files,
                bench.root,
                lambda path: config.in_a_suite(path) or config.is_unchecked(path),
            ),
            bench,
            self.policy,
            base_id,
            self.cache,
            acceptance_tests or {},
            config,
        )
        findings = _without_redundant_concerns(evidence.change, self._examine(evidence, types))
        return AuditResult(
            failures=tuple(found for found in findings if isinstance(found, Failure)),
            concerns=tuple(found for found in findings if isinstance(found, Concern)),
            checks=types,
            sandbox=self.bench.sandbox.level,
            flaky=tuple(sorted(evidence.flaky)),
            coverage=evidence.coverage,
            examined=tuple(f.path for f in evidence.change.files if f.path in evidence.examined),
            unexamined=tuple(evidence.unexamined),
            exempt=tuple(evidence.exempt),
        )

    def try_base(self, base: Path, *, base_id: str | None = None) -> Trial:
        """Audit a base alone, and say what to mend before changes to it are audited."""
        base = base.resolve()
        config, bench = self._prepare(base)
        trials = [
            suites.try_suite(suite, bench, self.policy.toolchains, base) for suite in config.suites
        ]
        if not trials or layout.has_own_tests(base, config.in_a_suite):
            trials.append(try_base(bench, base, base_id, self.cache))
        return Trial(
            ready=all(trial.ready for trial in trials),
            tests_passed=sum(trial.tests_passed for trial in trials),
            advice=tuple(advice for trial in trials for advice in trial.advice),
        )

    def _prepare(self, base: Path) -> tuple["Config", Bench]:
        """Read from a base how its project is run."""
        # Imported late, because pydantic would add to the memory of every server process.
        from guardrails.workshop.auditor.config import read_config

        config = read_config(base)
        root = self.bench.root or config.python.root or layout.find_root(base)
        bench = replace(self.bench, root="" if root == "." else root)
        bench.setup = find_setup(base, bench.root, bench.checkout, config.python, bench.survey)
        return config, bench

    def _examine(self, evidence: Evidence, types: tuple[CheckType, ...]) -> list[Finding]:
        findings: list[Finding] = []

        def run(group: Iterable[checks.Check]) -> None:
            for check in group:
                self.bench.heed_stop()
                findings.extend(check(evidence))

        def failed(kinds: Sequence[CheckType]) -> bool:
            return any(isinstance(found, Failure) and found.type in kinds for found in findings)

        for kind in types:
            run(checks.READING[kind])
        run([suites.check_lint] if "linting" in types else [])
        # Tests of code that does not compile would only say so again, many times.
        if "test_suite" in types and not failed(["syntax"]):
            run([suites.check_tests])
            if _needs_pytest(evidence):
                evidence.bench.require_test_tools()
                run(checks.WHOLE_RUN)
                if not evidence.after.fault:
                    run(checks.TESTING)
                if not failed(CHECK_TYPES):
                    rounds = [one for plan in checks.ROUNDS for one in plan(evidence)]
                    evidence.play(rounds, mutations.experiments(evidence))
                    run(checks.SEARCHING)
        if types == CHECK_TYPES and not failed(CHECK_TYPES):
            protected = (f for f in findings if getattr(f, "kind", "") == "protected_path")
            findings += unexamined.check(evidence, {found.file for found in protected})
        return findings


def _without_redundant_concerns(change: Change, findings: list[Finding]) -> list[Finding]:
    """Leave out a general concern about a function that has another, which says more."""

    def function_of(found: Finding) -> object:
        path, line = found.file or "", found.line or 0
        functions = change.module(change.folder, path).functions if change.holds(path) else {}
        return next(
            (f for f in functions.values() if f.lineno <= line <= (f.end_lineno or 0)), found
        )

    general = [found for found in findings if getattr(found, "kind", "") in GENERAL_CONCERNS]
    told = {function_of(found) for found in findings if found not in general}
    firsts: dict[object, Finding] = {}
    for found in sorted(general, key=lambda found: getattr(found, "kind", "") != "untested_change"):
        firsts.setdefault(function_of(found), found)
    kept = [found for function, found in firsts.items() if function not in told]
    return [found for found in dict.fromkeys(findings) if found not in general or found in kept]


def _needs_pytest(evidence: Evidence) -> bool:
    """Tell whether there is anything for pytest to judge, which the other suites do not."""
    config, change = evidence.config, evidence.change
    if not config.suites or change.python or evidence.acceptance_tests:
        return True
    if all(config.in_a_suite(file.path) for file in change.files):
        return False
    return layout.has_own_tests(change.base, config.in_a_suite)


def _known(check_types: Sequence[str]) -> tuple[CheckType, ...]:
    unknown = [name for name in check_types if name not in CHECK_TYPES]
    if unknown or not check_types:
        asked = f"There is no check named {unknown[0]!r}" if unknown else "No check was asked for"
        raise InvalidError(f"{asked}. The checks are: {', '.join(CHECK_TYPES)}.")
    return tuple(name for name in CHECK_TYPES if name in check_types)

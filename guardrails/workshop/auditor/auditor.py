"""Puts a change through the checks, and gives the verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from guardrails.refusals import InvalidError
from guardrails.workshop.auditor import checks
from guardrails.workshop.auditor.checks import unexamined
from guardrails.workshop.auditor.checks.acceptance import validate_acceptance_tests
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.policy import AuditPolicy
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
from guardrails.workshop.auditor.trial import try_base
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import Sandbox

DEFAULT_POLICY = AuditPolicy()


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
        if "test_suite" in types:
            self.bench.require_test_tools()
        evidence = Evidence(
            Change(base.resolve(), change.resolve(), files),
            self.bench,
            self.policy,
            base_id,
            self.cache,
            acceptance_tests or {},
        )
        findings = list(dict.fromkeys(self._examine(evidence, types)))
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
        self.bench.require_test_tools()
        return try_base(self.bench, base.resolve(), base_id, self.cache)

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
        # Tests of code that does not compile would only say so again, many times.
        if "test_suite" in types and not failed(["syntax"]):
            run(checks.SUITES)
            run(checks.WHOLE_RUN)
            if not evidence.after.fault:
                run(checks.TESTING)
            if not failed(CHECK_TYPES):
                evidence.play([one for plan in checks.ROUNDS for one in plan(evidence)])
                run(checks.SEARCHING)
        if types == CHECK_TYPES and not failed(CHECK_TYPES):
            protected = (f for f in findings if getattr(f, "kind", "") == "protected_path")
            findings += unexamined.check(evidence, {found.file for found in protected})
        return findings


def _known(check_types: Sequence[str]) -> tuple[CheckType, ...]:
    unknown = [name for name in check_types if name not in CHECK_TYPES]
    if unknown or not check_types:
        asked = f"There is no check named {unknown[0]!r}" if unknown else "No check was asked for"
        raise InvalidError(f"{asked}. The checks are: {', '.join(CHECK_TYPES)}.")
    return tuple(name for name in CHECK_TYPES if name in check_types)

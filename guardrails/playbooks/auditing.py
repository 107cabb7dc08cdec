"""The audit phase: the auditor judges a staged tree, and the ledger keeps its verdict."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from guardrails.ledger.tables import fingerprints
from guardrails.playbooks import events, progress
from guardrails.playbooks.models import Attempt
from guardrails.playbooks.premises import Premises
from guardrails.playbooks.turn import Turn
from guardrails.refusals import InvalidError
from guardrails.rules import chain
from guardrails.workshop.auditor import Auditor, AuditResult, Failure, Trial
from guardrails.workshop.auditor.patches import audit_tree, written_base
from guardrails.workshop.chronicle.changes import NOTHING_CHANGED

NO_CHANGE = Failure("test_suite", None, None, NOTHING_CHANGED)


def check_code_quality(turn: Turn, *, files: list[str], check_types: list[str]) -> None:
    """Audit the attempt whole. `files` narrows nothing: what changed is read from the trees."""
    run, attempt, premises = turn.run, turn.attempt, turn.premises
    if attempt.files is None or attempt.audit is not None:
        raise InvalidError("An attempt is staged, and then audited once.", code="bad_playbook")
    if attempt.files:
        result = audit_trees(
            premises,
            attempt.base,
            attempt.tree,
            check_types=check_types,
            acceptance_tests=run.acceptance_tests,
            seconds=turn.seconds,
            stop=turn.should_stop,
        )
    else:
        result = AuditResult((NO_CHANGE,), (), checks=(), sandbox=premises.sandbox.level)

    with turn.writing() as record:
        attempt.audit, attempt.passed = result.to_dict(), result.passed
        attempt.audit_seq = record(
            events.RunAudited,
            run,
            **progress.about(run),
            **_facts(attempt, result),
            fingerprints=fingerprints(attempt, "audit"),
        ).seq
        attempt.save()
        if result.sandbox == "unconfined":
            progress.log(run, record, "This code ran without a sandbox, as the project allows.")
        note = "\n".join(map(str, [result.reason, *result.failures[:20], *result.concerns[:20]]))
        turn.finish(record, ok=result.passed, note=note, value=attempt.audit)


def audit_trees(
    premises: Premises,
    base: str,
    tree: str,
    *,
    check_types: Sequence[str],
    acceptance_tests: Mapping[str, str],
    seconds: int,
    stop: Callable[[], bool],
) -> AuditResult:
    return audit_tree(
        _auditor(premises, seconds, stop),
        premises.mirror,
        base,
        tree,
        check_types=check_types,
        acceptance_tests=acceptance_tests,
    )


def try_base(premises: Premises, base: str, *, seconds: int) -> Trial:
    shutil.rmtree(premises.baselines.parent, ignore_errors=True)
    with written_base(premises.mirror, base, "") as folder:
        auditor = _auditor(premises, seconds, None)
        return auditor.try_base(folder, base_id=premises.mirror.tree_of(base))


def _auditor(premises: Premises, seconds: int, stop: Callable[[], bool] | None) -> Auditor:
    return Auditor(
        premises.interpreter,
        premises.sandbox,
        policy=premises.project.audit_policy(seconds),
        cache=premises.baselines,
        stop=stop,
        checkout=premises.checkout,
    )


def _facts(attempt: Attempt, result: AuditResult) -> dict[str, Any]:
    return {
        "attempt": attempt.number,
        "base": attempt.base,
        "tree": attempt.tree,
        "passed": result.passed,
        "reason": result.reason,
        "checks": result.checks,
        "failures": len(result.failures),
        "concerns": len(result.concerns),
        "sandbox": result.sandbox,
        "result_digest": chain.digest(attempt.audit),
    }

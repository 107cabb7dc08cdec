"""Judging a candidate, and deciding whether it needs a person."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from guardrails.accounts.models import Actor, Agent
from guardrails.approvals.kinds import Kind
from guardrails.approvals.models import Approval
from guardrails.approvals.services import open_request
from guardrails.autonomy.compiled import TO_RULEBOOK, rulebook_of
from guardrails.autonomy.judging import Question
from guardrails.ledger.policies import settings_of
from guardrails.ledger.tables import fingerprints
from guardrails.ledger.writing import Recorder
from guardrails.promotions import events
from guardrails.promotions.champions import promote, require_champion
from guardrails.promotions.models import Evaluation, GovernedModel
from guardrails.promotions.operations import REPORT_SCORES
from guardrails.promotions.policy import ModelPolicy
from guardrails.promotions.queries import quarantine, reporters
from guardrails.refusals import InvalidError
from guardrails.rules.autonomy import Answer, PermissionDeniedError, Verdict
from guardrails.rules.evidence import weigh
from guardrails.rules.numbers import Direction, figure, mean
from guardrails.rules.plain_words import luck_objection, named
from guardrails.rules.promotion import PromotionEvaluator
from guardrails.rules.text import require_line
from guardrails.rules.windows import Window, require_windows

# Whatever serves a champion adds a check here, which refuses a version that it could never serve.
CANDIDATE_CHECKS: set[Callable[[GovernedModel, str], None]] = set()


def evaluate(
    *,
    model: GovernedModel,
    candidate: str,
    champion: str,
    candidate_scores: Sequence[float],
    champion_scores: Sequence[float],
    windows: Sequence[Window] | None = None,
    digest: str = "",
    actor: Actor,
) -> Evaluation:
    """Judge a candidate, then promote it, queue it for a person, or record that it lost."""
    with REPORT_SCORES.writing(actor, model) as record:
        model.refresh_from_db()
        reporters(model).require(actor, f"report scores of {model.name}", agent=model.agent)
        candidate = require_line(candidate, "The candidate's version")
        digest = require_line(digest, "The digest", optional=True)
        _require_challenger(model, candidate, require_line(champion, "The champion"), digest)
        result = PromotionEvaluator(model.promotion_config()).evaluate(
            candidate_scores, champion_scores
        )
        if windows is not None:
            require_windows(windows, expected=model.n_windows)

        permission = _promoting(model, candidate).judge()
        if permission.answer is Answer.DENIED and (result.promoted or isinstance(actor, Agent)):
            record(
                events.EvaluationRefused,
                model,
                agent=model.agent.name,
                candidate=candidate,
                reason=permission.reason,
            )
            raise record.keeping(PermissionDeniedError(permission.reason))

        evidence = weigh(
            result.window_scores, direction=Direction(model.direction), attempt=_attempt(model)
        )
        evaluation = Evaluation(
            model=model,
            against=model.reign,
            candidate=candidate,
            digest=digest,
            candidate_scores=[pair[0] for pair in result.window_scores],
            champion_scores=[pair[1] for pair in result.window_scores],
            windows=list(windows or []),
            policy=settings_of(model, ModelPolicy),
            passed=result.promoted,
            windows_won=result.windows_won,
            reason=result.reason,
            statistics=asdict(evidence),
            reported_by=actor.label,
            created_at=record.now,
        )
        if evaluation.passed:
            evaluation.queued_because = _reasons_to_queue(evaluation, permission)
        _settle(evaluation, record)
    return evaluation


def doubts(evaluation: Evaluation, policy: ModelPolicy) -> list[str]:
    """Why `policy` would leave this pass to a person, whatever the agent's level."""
    reasons = []
    score, baseline = mean(evaluation.candidate_scores), evaluation.against.baseline
    if policy.rollback_config().is_degraded(score, baseline):
        reasons.append(
            f"Its mean score, {figure(score)}, is itself degraded against the present baseline of "
            f"{figure(baseline)}: promoting it would lower the bar."
        )
    if (guard := policy.luck_guard()) and not guard.admits(evaluation.evidence):
        reasons.append(luck_objection(evaluation.evidence, guard))
    return reasons


class PromotionKind(Kind):
    name = "promotion"
    related = (f"evaluation__model__agent__{TO_RULEBOOK}",)

    def required_approvals(self, approval: Approval) -> int:
        evaluation = approval.evaluation
        model = evaluation.model
        by_policy = max(approval.agent.required_approvals, model.required_approvals)
        if rulebook_of(model.agent) is None:
            return by_policy
        return max(by_policy, _promoting(model, evaluation.candidate).judge().approvals)

    def rebuild(self, approval: Approval) -> dict[str, Any]:
        return _facts(approval.evaluation) | {"evidence": approval.request["evidence"]}

    def staleness(self, approval: Approval) -> str | None:
        """A change of champion ends the request at once; level and policy are checked here."""
        evaluation = approval.evaluation
        model = evaluation.model
        permission = _promoting(model, evaluation.candidate).judge()
        if permission.answer is Answer.DENIED:
            return permission.reason
        if model.independent_reports_only and evaluation.reported_by == model.agent.label:
            return "The policy no longer takes scores from the agent itself."
        try:
            result = PromotionEvaluator(model.promotion_config()).evaluate(
                evaluation.candidate_scores, evaluation.champion_scores
            )
        except InvalidError as error:
            return f"The policy has changed. {error}"
        return None if result.promoted else f"The policy has changed. {result.reason}."

    def take_effect(self, approval: Approval, record: Recorder) -> None:
        evaluation = approval.evaluation
        _promoting(evaluation.model, evaluation.candidate).go_ahead(record, approved=True)
        promote(evaluation, record)


def _promoting(model: GovernedModel, candidate: str) -> Question:
    details = {"model": model.name, "candidate": candidate, "champion": model.reign.version}
    return Question(model.agent, "promote", details)


def _require_challenger(model: GovernedModel, candidate: str, champion: str, digest: str) -> None:
    if candidate == champion:
        raise InvalidError(f"The candidate {candidate} is the champion itself.")
    require_champion(model, champion)
    if digest and digest.lower() == model.reign.digest.lower():
        raise InvalidError(f"The candidate {candidate} has the digest of the champion itself.")
    for check in CANDIDATE_CHECKS:
        check(model, candidate)


def _attempt(model: GovernedModel) -> int:
    """By version, not by reign: a rollback must not give an agent its spent tries back."""
    reigns = model.reigns.filter(version=model.reign.version)
    return Evaluation.objects.filter(against__in=reigns).count() + 1


def _reasons_to_queue(evaluation: Evaluation, permission: Verdict) -> list[str]:
    """Everything that keeps a passing candidate from being promoted without a person."""
    model = evaluation.model
    reasons = [] if permission.allowed else [permission.reason]
    if quarantined := quarantine(model, evaluation.candidate, evaluation.digest):
        reasons.append(quarantined)
    return reasons + doubts(evaluation, model)


def _settle(evaluation: Evaluation, record: Recorder) -> None:
    model = evaluation.model
    facts = _facts(evaluation)
    kind = events.EvaluationPassed if evaluation.passed else events.EvaluationLost
    record(kind, evaluation, agent=model.agent.name, **facts, fingerprints=fingerprints(evaluation))
    if evaluation.queued_because:
        evaluation.approval = open_request(
            PromotionKind.name,
            model.agent,
            record,
            summary=(
                f"Promote {named(evaluation.candidate)} of {model.name}, replacing {model.reign}"
            ),
            request=facts,
        )
    evaluation.save(force_insert=True)
    if evaluation.passed and not evaluation.queued_because:
        _promoting(model, evaluation.candidate).go_ahead(record)
        promote(evaluation, record)


def _facts(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "evaluation": evaluation.id,
        "model": evaluation.model.name,
        "direction": evaluation.model.direction,
        "candidate": evaluation.candidate,
        "champion": evaluation.against.version,
        "digest": evaluation.digest,
        "window_scores": evaluation.window_scores,
        "windows": evaluation.windows,
        "policy": evaluation.policy,
        "reason": evaluation.reason,
        "evidence": evaluation.explanation,
        "queued_because": evaluation.queued_because,
    }

"""Judging a candidate, and deciding whether it needs a person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from guardrails.accounts.models import Actor, Agent
from guardrails.approvals.kinds import Kind
from guardrails.approvals.models import Approval
from guardrails.approvals.referrals import announce
from guardrails.approvals.services import open_request
from guardrails.autonomy.compiled import TO_RULEBOOK, rulebook_of, rules_name_teams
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
from guardrails.promotions.verdicts import contest, doubts
from guardrails.refusals import InvalidError, LimitError
from guardrails.rules import chain
from guardrails.rules.autonomy import Answer, PermissionDeniedError, Verdict
from guardrails.rules.comparison import Comparison, compare
from guardrails.rules.evidence import weigh
from guardrails.rules.examples import read_examples
from guardrails.rules.numbers import Direction
from guardrails.rules.plain_words import named
from guardrails.rules.text import require_line
from guardrails.rules.windows import Window, require_windows

LARGEST_METADATA = 64 * 1024  # bytes of canonical JSON

# Whatever serves a champion adds a check here, which refuses a version that it could never serve.
CANDIDATE_CHECKS: set[Callable[[GovernedModel, str], None]] = set()


def compare_examples(*, model: GovernedModel, examples: Any, actor: Actor) -> Comparison:
    """Work out the statistics for `evaluate`. That takes long, so call it outside any write."""
    REPORT_SCORES.require(actor, model)
    return compare(
        read_examples(examples),
        metric=model.metric,
        n_windows=model.n_windows,
        direction=Direction(model.direction),
        watched=[(each.metric, each.slice, each.direction) for each in model.metric_guards()],
    )


def evaluate(
    *,
    model: GovernedModel,
    candidate: str,
    champion: str,
    candidate_scores: Sequence[float] = (),
    champion_scores: Sequence[float] = (),
    windows: Sequence[Window] | None = None,
    comparison: Comparison | None = None,
    metadata: Mapping[str, Any] | None = None,
    digest: str = "",
    actor: Actor,
) -> Evaluation:
    """Judge a candidate, then promote it, queue it for a person, or record that it lost.

    Give either both lists of scores, or the `comparison` that `compare_examples` made.
    """
    if comparison:
        if candidate_scores or champion_scores or windows:
            raise InvalidError("Give either examples, or the scores of windows, but not both.")
        candidate_scores, champion_scores = zip(*comparison.window_scores, strict=True)
    examples, metadata = comparison.as_json() if comparison else {}, require_metadata(metadata)
    with REPORT_SCORES.writing(actor, model) as record:
        model.refresh_from_db()
        reporters(model).require(actor, f"report scores of {model.name}", agent=model.agent)
        candidate = require_line(candidate, "The candidate's version")
        digest = require_line(digest, "The digest", optional=True)
        _require_challenger(model, candidate, require_line(champion, "The champion"), digest)
        evaluation = Evaluation(
            model=model,
            against=model.reign,
            candidate=candidate,
            digest=digest,
            candidate_scores=candidate_scores,
            champion_scores=champion_scores,
            windows=list(windows or []),
            examples=examples,
            metadata=metadata,
            policy=settings_of(model, ModelPolicy),
            reported_by=actor.label,
            created_at=record.now,
        )
        _weigh(evaluation)
        if windows is not None:
            require_windows(windows, expected=model.n_windows)

        permission = _promoting(model, candidate).judge()
        if permission.answer is Answer.DENIED and (evaluation.passed or isinstance(actor, Agent)):
            record(
                events.EvaluationRefused,
                model,
                agent=model.agent.name,
                candidate=candidate,
                reason=permission.reason,
            )
            raise record.keeping(PermissionDeniedError(permission.reason))

        if evaluation.passed:
            evaluation.queued_because = _reasons_to_queue(evaluation, permission)
        _settle(evaluation, record)
    return evaluation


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

    def rule_teams(self, approval: Approval) -> dict[str, int] | None:
        evaluation = approval.evaluation
        if not rules_name_teams(evaluation.model.agent):
            return {}
        return _promoting(evaluation.model, evaluation.candidate).teams()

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
            result = contest(evaluation, model)
        except InvalidError as error:
            return f"The policy has changed. {error}"
        return None if result.passed else f"The policy has changed. {result.reason}."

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


def require_metadata(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """This is slow for long metadata, so the API calls it before the write lock is taken."""
    if not isinstance(metadata, Mapping | None):
        raise InvalidError('The metadata must be an object, such as {"prompt": "…"}.')
    if (size := len(chain.canonical(metadata or {}))) > LARGEST_METADATA:
        raise LimitError(f"The metadata may take {LARGEST_METADATA:,} bytes at most, not {size:,}.")
    return dict(metadata or {})


def _weigh(evaluation: Evaluation) -> None:
    """Fill in what its model's policy makes of it."""
    model = evaluation.model
    result, direction = contest(evaluation, model), Direction(model.direction)
    pairs = result.windows.window_scores
    evidence = weigh(pairs, direction=direction, attempt=_attempt(model))
    if evaluation.comparison:
        evidence = evaluation.comparison.evidence(evidence, direction)
    evaluation.candidate_scores, evaluation.champion_scores = map(list, zip(*pairs, strict=True))
    evaluation.passed, evaluation.reason = result.passed, result.reason
    evaluation.windows_won = result.windows.windows_won
    evaluation.statistics = asdict(evidence)
    evaluation.guards = chain.plain([asdict(guard) for guard in result.guards])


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
    if evaluation.approval:
        announce(evaluation.approval, record)
    if evaluation.passed and not evaluation.queued_because:
        _promoting(model, evaluation.candidate).go_ahead(record)
        promote(evaluation, record)


def _facts(evaluation: Evaluation) -> dict[str, Any]:
    by_example = {"examples": evaluation.example_results, "guards": evaluation.guards}
    return {
        **(by_example if evaluation.examples else {}),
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

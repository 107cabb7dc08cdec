"""What a policy makes of an evaluation: when it is judged, when approved, and in a backtest."""

from dataclasses import dataclass

from guardrails.promotions.models import Evaluation
from guardrails.promotions.policy import ModelPolicy
from guardrails.refusals import InvalidError
from guardrails.rules.guards import GuardResult, Outcome, judge_guards, worse_slices
from guardrails.rules.numbers import Direction, figure, mean
from guardrails.rules.plain_words import luck_objection
from guardrails.rules.promotion import PromotionEvaluator, PromotionResult


@dataclass(frozen=True)
class Contest:
    windows: PromotionResult
    guards: list[GuardResult]

    @property
    def passed(self) -> bool:
        return self.windows.promoted and not self.reasons(Outcome.BROKEN)

    @property
    def reason(self) -> str:
        broken = [f". A guard is broken: {each[:-1]}" for each in self.reasons(Outcome.BROKEN)]
        return "".join([self.windows.reason, *broken])

    def reasons(self, verdict: Outcome) -> list[str]:
        return [guard.reason for guard in self.guards if guard.verdict is verdict]


def contest(evaluation: Evaluation, policy: ModelPolicy) -> Contest:
    """Raise InvalidError if the evaluation lacks something that `policy` needs."""
    comparison = evaluation.comparison
    if comparison and policy.metric not in ("", comparison.metric):
        raise InvalidError(f"Its windows are of {comparison.metric}, and not of {policy.metric}.")
    if comparison:  # a policy that names no main metric could not be checked when it was saved
        policy.require_guards_run_with(comparison.metric)
    evaluator = PromotionEvaluator(policy.promotion_config())
    windows = evaluator.evaluate(evaluation.candidate_scores, evaluation.champion_scores)
    return Contest(windows, judge_guards(policy.metric_guards(), comparison))


def doubts(evaluation: Evaluation, policy: ModelPolicy) -> list[str]:
    """Why `policy` would leave this pass to a person, whatever the agent's level."""
    unsure = contest(evaluation, policy).reasons(Outcome.UNSURE)
    reasons = [f"A guard is unsure: {each}" for each in unsure]
    if comparison := evaluation.comparison:
        direction = Direction(policy.direction)
        reasons += worse_slices(comparison, policy.metric_guards(), direction).values()
    score, baseline = mean(evaluation.candidate_scores), evaluation.against.baseline
    if policy.rollback_config().is_degraded(score, baseline):
        reasons.append(
            f"Its mean score, {figure(score)}, is itself degraded against the present baseline of "
            f"{figure(baseline)}: promoting it would lower the bar."
        )
    if (guard := policy.luck_guard()) and not guard.admits(evaluation.evidence):
        reasons.append(luck_objection(evaluation.evidence, guard))
    return reasons

"""A model's settings, and the pure rules that they configure."""

from django.db import models

from guardrails.accounts.models import DAY, between
from guardrails.refusals import InvalidError
from guardrails.rules.evidence import LuckGuard
from guardrails.rules.guards import Guard, read_guards
from guardrails.rules.numbers import Direction
from guardrails.rules.promotion import PromotionConfig
from guardrails.rules.rollback import RollbackConfig
from guardrails.rules.text import require_line

MOST_WINDOWS = 1000
MOST_PERIODS = 100_000


class ModelPolicy(models.Model):
    n_windows = models.PositiveIntegerField(
        "windows",
        default=PromotionConfig.n_windows,
        validators=between(1, MOST_WINDOWS),
        help_text="How many disjoint windows of data an evaluation scores.",
    )
    required_wins = models.PositiveIntegerField(
        default=PromotionConfig.required_wins,
        validators=between(1, MOST_WINDOWS),
        help_text="How many of them a candidate must win.",
    )
    min_improvement = models.FloatField(
        "margin",
        default=PromotionConfig.min_improvement,
        help_text="A window is won only by strictly more than this.",
    )
    max_false_promotion_rate = models.FloatField(
        "luck guard",
        null=True,
        blank=True,
        help_text="If set (0.05 is usual), a pass that could be luck goes to a person. It is the "
        "chance you accept that a no-better candidate replaces a champion, however often it tries.",
    )
    required_approvals = models.PositiveIntegerField(
        default=1,
        validators=between(1, 20),
        help_text="How many people must approve a promotion. The agent's number holds if higher.",
    )
    independent_reports_only = models.BooleanField(
        default=False,
        help_text="Take scores and readings only from monitors and people, never from the agent.",
    )
    metric = models.CharField(
        "main metric",
        max_length=128,
        blank=True,
        default="",
        help_text="The metric that wins windows. Needed only if the examples have several.",
    )
    guards = models.JSONField(
        default=list,
        blank=True,
        help_text="Metrics that a candidate may not worsen by more than a tolerance.",
    )
    degradation_threshold = models.FloatField(
        default=RollbackConfig.degradation_threshold,
        help_text="A reading worse than the baseline by more than this share of it is degraded.",
    )
    absolute_threshold = models.FloatField(
        null=True,
        blank=True,
        help_text="If set, a fixed distance from the baseline that replaces the share.",
    )
    sustained_periods = models.PositiveIntegerField(
        default=RollbackConfig.sustained_periods,
        validators=between(1, MOST_PERIODS),
        help_text="How many degraded readings in a row roll the champion back.",
    )
    recovery_periods = models.PositiveIntegerField(
        default=RollbackConfig.recovery_periods,
        validators=between(1, MOST_PERIODS),
        help_text="How many healthy readings in a row arm the trigger again.",
    )
    cooldown_after_rollback = models.PositiveIntegerField(
        default=RollbackConfig.cooldown_after_rollback,
        validators=between(0, MOST_PERIODS),
        help_text="How many readings the trigger ignores after a rollback.",
    )
    expected_interval_seconds = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=between(1, 366 * DAY),
        help_text="If set, raise an alarm when no reading comes for this long.",
    )
    keep_readings_days = models.PositiveIntegerField(
        "days to keep readings",
        null=True,
        blank=True,
        validators=between(1, 36_500),
        help_text="If set, older readings are deleted, and so leave charts and backtests.",
    )

    direction: str  # the model's own, and fixed for its life

    class Meta:
        abstract = True

    def clean(self) -> None:
        """The rules refuse settings that make no sense."""
        self.promotion_config()
        self.rollback_config()
        self.luck_guard()
        self.metric = require_line(self.metric or "", "metric", optional=True)
        self.guards = [] if self.guards is None else self.guards
        self.require_guards_run_with(self.metric)

    def require_guards_run_with(self, main_metric: str) -> None:
        for guard in self.metric_guards():
            if guard.metric == main_metric and guard.direction != self.direction:
                raise InvalidError(
                    f"The guard “{guard}” runs the wrong way: for this model's main metric, "
                    f"{self.direction} is better."
                )

    def metric_guards(self) -> list[Guard]:
        return read_guards(self.guards)

    def named_metrics(self) -> list[str]:
        return [name for name in (self.metric, *(g.metric for g in self.metric_guards())) if name]

    def luck_guard(self) -> LuckGuard | None:
        rate = self.max_false_promotion_rate
        return None if rate is None else LuckGuard(rate)

    def promotion_config(self) -> PromotionConfig:
        return PromotionConfig(
            n_windows=self.n_windows,
            required_wins=self.required_wins,
            min_improvement=self.min_improvement,
            direction=Direction(self.direction),
        )

    def rollback_config(self) -> RollbackConfig:
        return RollbackConfig(
            degradation_threshold=self.degradation_threshold,
            absolute_threshold=self.absolute_threshold,
            sustained_periods=self.sustained_periods,
            recovery_periods=self.recovery_periods,
            cooldown_after_rollback=self.cooldown_after_rollback,
            direction=Direction(self.direction),
        )

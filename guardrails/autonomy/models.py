import json
import uuid
from typing import Any, Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from guardrails.accounts.models import LEVELS, Agent, Person
from guardrails.approvals.models import Approval
from guardrails.ledger.models import Halt
from guardrails.rules.autonomy import Answer


class Override(models.Model):
    """A level set by hand, and why."""

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="overrides")
    previous = models.PositiveSmallIntegerField(choices=LEVELS)
    level = models.PositiveSmallIntegerField(choices=LEVELS)
    until = models.DateTimeField(null=True)
    reason = models.TextField()
    actor = models.TextField()
    at = models.DateTimeField()
    event_seq = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["-event_seq"]

    def __str__(self) -> str:
        return f"{self.agent} to {self.get_level_display()}"


class ActionRule(models.Model):
    """An action of the agent's own, or a stricter minimum for a standard one."""

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="action_rules")
    action = models.TextField()
    minimum = models.PositiveSmallIntegerField(choices=LEVELS, null=True)  # null: always ask

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "action"], name="one_rule_per_action")
        ]

    def __str__(self) -> str:
        return self.action


class HoldQuerySet(models.QuerySet["Hold"]):
    def on(self, agent: Agent) -> Self:
        return self.filter(Q(agent=agent) | Q(agent=None))

    def begun(self) -> Self:
        """Every hold that has ever bound, leaving out those released before they started."""
        bound = Q(released_at=None) | Q(released_at__gt=F("starts_at"))
        return self.filter(Q(immediate=True) | Q(bound, starts_at__lte=timezone.now()))

    def in_force(self) -> Self:
        return self.begun().filter(released_at=None)


class Hold(models.Model):
    """A cap on a level that no override lifts. With no agent, it caps them all.

    It may start in the future, and then binds from that moment with no worker running.
    """

    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="holds")
    level = models.PositiveSmallIntegerField(choices=LEVELS)
    reason = models.TextField()
    source = models.TextField(help_text="The label of whatever placed it.")
    starts_at = models.DateTimeField()
    # It bound as soon as it was placed, so setting the clock back does not lift it.
    immediate = models.BooleanField(default=False)
    released_at = models.DateTimeField(null=True)

    objects = HoldQuerySet.as_manager()

    def __str__(self) -> str:
        return self.reason

    @property
    def label(self) -> str:
        return f"hold:{self.pk}"

    @property
    def has_begun(self) -> bool:
        return self.immediate or self.starts_at <= timezone.now()


class Action(models.Model):
    """One question to the gate, and its answer."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="actions", db_index=False)
    name = models.TextField()
    details_json = models.TextField(blank=True)  # canonical; empty once erased
    details_digest = models.CharField(max_length=64)
    answer = models.CharField(max_length=8, choices=[(each.value, each.value) for each in Answer])
    reason = models.TextField()
    # The effective level when the gate answered or, once approved, when a person did.
    level = models.PositiveSmallIntegerField(choices=LEVELS)
    approval = models.OneToOneField(Approval, models.PROTECT, null=True, related_name="action")
    created_at = models.DateTimeField(db_index=True)
    claimed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["agent", "created_at"])]

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        return f"action:{self.id}"

    @property
    def details_erased(self) -> bool:
        return not self.details_json

    @property
    def details(self) -> Any:
        return None if self.details_erased else json.loads(self.details_json)

    @property
    def status(self) -> str:
        """The gate's answer or, where people were asked, how far that has come."""
        if self.claimed_at:
            return "claimed"
        return self.approval.status if self.approval else self.answer


class ResumeVote(models.Model):
    halt = models.ForeignKey(Halt, models.PROTECT, related_name="votes")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    reason = models.TextField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["at"]
        constraints = [
            models.UniqueConstraint(fields=["halt", "person"], name="one_resume_vote_per_person")
        ]

    def __str__(self) -> str:
        return self.person.name

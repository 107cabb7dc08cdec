import uuid
from datetime import datetime

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.hashers import check_password
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.functional import cached_property

from guardrails.ledger.labels import System
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.text import LONGEST_NAME

LEVELS = [(level.value, level.name) for level in AutonomyLevel]
DAY = 24 * 60 * 60


def between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Role(models.TextChoices):
    VIEWER = "viewer"
    SUPERVISOR = "supervisor"
    ADMIN = "admin"
    AGENT = "agent"
    MONITOR = "monitor"


class Named(models.Model):
    """Something known by a name that never changes, since the ledger quotes it."""

    name = models.CharField(max_length=LONGEST_NAME, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(Lower("name"), name="%(app_label)s_%(class)s_in_any_case")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def label(self) -> str:
        return f"{self._meta.verbose_name}:{self.name}"


class Person(Named, AbstractBaseUser):
    role = models.CharField(max_length=16, choices=Role.choices[:3])
    is_active = models.BooleanField(default=True)
    last_login = None  # signing in writes nothing here

    objects = BaseUserManager["Person"]()

    USERNAME_FIELD = "name"

    class Meta(Named.Meta):
        verbose_name_plural = "people"

    def check_password(self, raw_password: str) -> bool:
        """Django would also store a stronger hash, with no event, which verification reports."""
        return check_password(raw_password, self.password)

    @cached_property
    def team_ids(self) -> frozenset[int]:
        """Read once, for a list of many rows. An `Operation` reads it again before each write."""
        return frozenset(self.memberships.values_list("team", flat=True))


class Team(Named):
    groups = models.JSONField(default=list, help_text="Single sign-on groups whose people join.")
    escalate_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="backs_up")
    escalate_after_seconds = models.PositiveIntegerField(null=True)

    @property
    def members(self) -> "models.QuerySet[Person]":
        return Person.objects.filter(memberships__team=self, is_active=True)


class Membership(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="memberships")
    person = models.ForeignKey(Person, models.PROTECT, related_name="memberships")
    group = models.TextField(blank=True, help_text="That it came from. Empty if given by hand.")

    class Meta:
        ordering = ["person__name"]
        constraints = [models.UniqueConstraint(fields=["team", "person"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.person} in {self.team}"


class AgentPolicy(models.Model):
    required_approvals = models.PositiveIntegerField(
        default=1,
        validators=between(1, 20),
        help_text="How many different people must approve each request.",
    )
    approval_expiry_seconds = models.PositiveIntegerField(
        default=DAY,
        validators=between(1, 90 * DAY),
        help_text="How long a request waits for people before it expires.",
    )
    claim_window_seconds = models.PositiveIntegerField(
        default=60 * 60,
        validators=between(1, 90 * DAY),
        help_text="How long the agent has to claim an approved action.",
    )
    keep_details_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=between(1, 36_500),
        help_text="Erase an action's details after this many days. Empty keeps them for good.",
    )
    demote_on_failure = models.BooleanField(
        default=False,
        help_text="Drop one level after each integrity failure, as far as SUPERVISED. "
        "Only a person raises it again.",
    )

    class Meta:
        abstract = True


class Agent(Named, AgentPolicy):
    role = Role.AGENT
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="agents")

    # The level last set without an end time, and the override that outranks it until then.
    standing_level = models.PositiveSmallIntegerField(choices=LEVELS)
    temporary_level = models.PositiveSmallIntegerField(choices=LEVELS, null=True)
    temporary_until = models.DateTimeField(null=True)
    lowered_at = models.DateTimeField(null=True)
    ceased_at = models.DateTimeField(null=True)
    details_erased_before = models.DateTimeField(null=True)  # how far `keep_details_days` has come

    class Meta(Named.Meta):
        pass

    @property
    def level(self) -> AutonomyLevel:
        """The level as people set it. A hold may cap it: see `autonomy.queries.effective_level`."""
        if self.temporary_level is not None and self.level_until:
            return AutonomyLevel(self.temporary_level)
        return AutonomyLevel(self.standing_level)

    @property
    def level_until(self) -> datetime | None:
        """When the override in force ends, if it does."""
        until = self.temporary_until
        return until if until and timezone.now() < until else None


class Monitor(Named):
    role = Role.MONITOR


Account = Person | Agent | Monitor
Actor = Account | System


class Key(models.Model):
    """An agent's or monitor's key, or a person's token. Only its hash is kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="keys")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="keys")
    monitor = models.ForeignKey(Monitor, models.PROTECT, null=True, related_name="keys")
    purpose = models.TextField(blank=True)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                name="key_has_one_owner",
                condition=Q(person__isnull=False, agent=None, monitor=None)
                | Q(person=None, agent__isnull=False, monitor=None)
                | Q(person=None, agent=None, monitor__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return f"{self.prefix}…"

    @property
    def owner(self) -> Account:
        owner = self.person or self.agent or self.monitor
        assert owner is not None
        return owner


class Invitation(models.Model):
    """A link, good once, that sets a person's password. With no person it makes the first admin."""

    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation for {self.person or 'the first admin'}"


class Identity(models.Model):
    """Who a person is at an OpenID provider. Names change hands there, and subjects do not."""

    person = models.OneToOneField(Person, models.PROTECT, related_name="identity")
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_per_identity")
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"

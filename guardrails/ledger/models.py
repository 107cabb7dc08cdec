import secrets
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from django.db import models

from guardrails.rules.chain import GENESIS
from guardrails.rules.events import KINDS, EventData
from guardrails.rules.verifying import parse_object

Data = TypeVar("Data", bound=EventData)


class EventQuerySet(models.QuerySet["Event"]):
    def of(self, *kinds: type[EventData]) -> Self:
        return self.filter(kind__in=[kind.KIND for kind in kinds])


class Event(models.Model):
    """One signed line of the ledger. The database refuses to update or delete it."""

    seq = models.PositiveBigIntegerField(primary_key=True)
    body = models.TextField()
    hash = models.CharField(max_length=64)
    signature = models.CharField(max_length=88)

    # Copies from the body, to search by. The body is the truth.
    at = models.DateTimeField()
    kind = models.TextField()
    actor = models.TextField()
    subject = models.TextField()
    agent = models.TextField(blank=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["seq"]
        indexes = [
            models.Index(fields=["kind", "seq"]),
            models.Index(fields=["actor", "seq"]),
            models.Index(fields=["subject", "seq"]),
            models.Index(fields=["agent", "seq"]),
        ]

    def __str__(self) -> str:
        return f"#{self.seq} {self.kind}"

    @cached_property
    def data(self) -> dict[str, Any]:
        """Empty if the body is damaged: the pages must still open, to say so."""
        data = parse_object(self.body).get("data")
        return data if isinstance(data, dict) else {}

    def is_a(self, kind: type[EventData]) -> bool:
        return issubclass(KINDS.get(self.kind, EventData), kind)

    def read(self, kind: type[Data]) -> Data:
        """The data, typed. `kind` is this event's kind, or a base that it shares with others."""
        return cast(Data, KINDS[self.kind].read(self.data))


class Halt(models.Model):
    """A time during which the system was, or still is, halted."""

    reason = models.TextField()
    actor = models.TextField()
    began_at = models.DateTimeField(db_index=True)
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.reason

    @property
    def label(self) -> str:
        return f"halt:{self.pk}"


class Head(models.Model):
    """The single row that every writer locks. Locking the last event would fork the chain."""

    seq = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)
    key_id = models.CharField(max_length=16, blank=True)
    halt = models.OneToOneField(Halt, null=True, on_delete=models.PROTECT)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_head")]

    def __str__(self) -> str:
        return f"head at #{self.seq}"


class Salt(models.Model):
    """The key of fingerprints. It is in no export, so an export cannot confirm a guessed secret."""

    value = models.CharField(max_length=64, default=secrets.token_hex)

    def __str__(self) -> str:
        return "the salt of fingerprints"


class Cursor(models.Model):
    """How far one follower has read."""

    name = models.TextField(primary_key=True)
    seq = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.name} at #{self.seq}"

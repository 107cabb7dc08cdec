"""Making each alias agree with its champion, and noticing when it no longer does.

No attempt carries a version of its own. It reads the champion under the ledger's lock just before
it writes, and only one worker talks to a registry at a time, so a late retry sets nothing old.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from guardrails.ledger.background import skipping_on_error
from guardrails.ledger.following import follow
from guardrails.ledger.labels import SYSTEM, name_in
from guardrails.ledger.models import Event
from guardrails.ledger.queries import current_halt
from guardrails.ledger.writing import Recorder, writing
from guardrails.promotions.alarms import clear_alarms, raise_alarm
from guardrails.promotions.events import ModelPromoted, ModelRolledBack
from guardrails.promotions.models import Reign
from hydra_console.integrations import events, turns
from hydra_console.integrations.access import RemovedError, reread
from hydra_console.integrations.errors import ContactError
from hydra_console.integrations.mlflow.client import NUMBER, Client, Version, VersionError
from hydra_console.integrations.models import Link, Registry

UNREACHABLE = "registry_unreachable"
NOT_APPLIED = "alias_not_applied"
DRIFT = "alias_drift"
ALARMS = (UNREACHABLE, NOT_APPLIED, DRIFT)

POLL = timedelta(seconds=30)
DOUBT = timedelta(minutes=15)  # how long an unanswered write may still land
APPLYING = ~Q(applied=F("model__current_reign")) | Q(applied=None)


class _OvertakenError(Exception):
    """The champion changed, or another worker took over: what this attempt knows is stale."""


def follow_champions() -> None:
    """A new champion is due at once, whatever pause earlier failures had earned."""

    def hasten(event: Event, record: Recorder) -> None:
        Link.objects.filter(model__name=name_in(event.subject)).update(due_at=record.now)

    if Link.objects.exists():
        follow("mlflow", [ModelPromoted.KIND, ModelRolledBack.KIND], hasten, during_halt=True)


def due_links() -> QuerySet[Link]:
    """A halt holds back every move of an alias but a rollback's."""
    links = Link.objects.filter(due_at__lte=timezone.now())
    if current_halt():
        return links.filter(~APPLYING | Q(model__current_reign__cause=Reign.Cause.RESTORED))
    return links


def sync_registry(registry: Registry) -> None:
    """Take the links that are due, those with a new champion first."""
    with turns.turn_with(registry) as turn:
        seen: list[int] = []
        while turn and turn.renew():
            links = due_links().filter(registry=registry).exclude(pk__in=seen)
            link = links.filter(APPLYING).order_by("due_at").first() or links.first()
            if link is None:
                break
            seen.append(link.pk)
            with (
                skipping_on_error(f"syncing link {link.pk}"),
                suppress(_OvertakenError, RemovedError),
            ):
                Attempt(link, turn).run()


class Attempt:
    def __init__(self, link: Link, turn: turns.Turn) -> None:
        self.link, self.turn = link, turn
        self.reign, self.client = link.model.reign, Client(link.registry)

    def run(self) -> None:
        try:
            if self.link.is_applying:
                self._apply()
            else:
                self._watch()
        except (ContactError, VersionError) as error:
            self._fail(error)

    def _apply(self) -> None:
        link = self.link
        wanted = self.client.version(link.registered_model, number_of(self.reign.version, link))
        if not wanted.is_ready:
            raise VersionError(f"Version {wanted.number} is not READY in MLflow.")
        if self._is_replaced(wanted):
            raise VersionError(_replaced(wanted))
        with self._writing() as record:
            if record.head.halt and self.reign.cause != Reign.Cause.RESTORED:
                return
            earlier_doubt = dict(link.in_doubt)
            link.in_doubt[wanted.number] = (record.now + DOUBT).timestamp()
            link.fingerprints[wanted.number] = wanted.fingerprint
        self.client.set_alias(link.registered_model, link.alias, wanted.number)
        found = self.client.aliased(link.registered_model, link.alias)
        if found != wanted:
            raise VersionError(f"MLflow took the change, but {_whereabouts(found)} when read back.")
        with self._writing() as record:
            link.applied, link.in_doubt = self.reign, earlier_doubt
            record_about(link, record, events.AliasConfirmed, version=self.reign.version)
            self._agree(wanted, record)

    def _watch(self) -> None:
        link = self.link
        try:
            found = self.client.aliased(link.registered_model, link.alias)
        except VersionError:
            found = None  # it went with its model
        with self._writing() as record:
            now = record.now.timestamp()
            link.in_doubt = {number: end for number, end in link.in_doubt.items() if end > now}
            on_champion = found and link.prefix + found.number == self.reign.version
            if found and on_champion and not self._is_replaced(found):
                self._agree(found, record)
            elif found and not on_champion and found.number in link.in_doubt:
                # This is not drift: an earlier write of our own landed after a later one.
                del link.in_doubt[found.number]
                link.applied, link.found = None, found.number
                record_about(link, record, events.LateWriteFound, found=found.number)
            else:
                cause = _replaced(found) if found and on_champion else f"Now {_whereabouts(found)}."
                self._drift(found, cause, record)

    def _agree(self, found: Version, record: Recorder) -> None:
        self._note(found, record)
        self.link.drifted, self.link.problem = False, ""
        clear_alarms(self.link.model, ALARMS, record)

    def _drift(self, found: Version | None, cause: str, record: Recorder) -> None:
        link = self.link
        self._note(found, record)
        link.drifted, link.problem = True, cause
        clear_alarms(link.model, [UNREACHABLE], record)
        message = (
            f"{link} was changed in MLflow, outside the console, and no longer serves "
            f"{self.reign}, the champion of {link.model}. {cause}"
        )
        raise_alarm(link.model, DRIFT, message, record)

    def _note(self, found: Version | None, record: Recorder) -> None:
        link = self.link
        link.found, link.checked_at = found.number if found else "", record.now
        link.failures, link.due_at = 0, record.now + POLL

    def _fail(self, error: ContactError | VersionError) -> None:
        link = self.link
        with self._writing() as record:
            link.failures, link.problem = link.failures + 1, str(error)
            if isinstance(error, VersionError):
                link.due_at = record.now + min(turns.pause_after(link.failures), POLL)
                clear_alarms(link.model, [UNREACHABLE], record)
                message = f"{link} is not on {self.reign}, the champion of {link.model}. {error}"
                raise_alarm(link.model, NOT_APPLIED, message, record)
                return
            # A rollback may be waiting, so only the registry's own word lengthens the pause.
            pause = min(turns.pause_after(link.failures), POLL)
            link.due_at = record.now + max(pause, turns.pause_after(1, error.retry_after))
            if link.failures >= turns.FAILURES_BEFORE_ALARM:
                message = (
                    f"The registry {link.registry} keeps failing, so {link} may not be on the "
                    f"champion of {link.model}. {error}"
                )
                raise_alarm(link.model, UNREACHABLE, message, record)

    def _is_replaced(self, version: Version) -> bool:
        known: str = self.link.fingerprints.get(version.number, version.fingerprint)
        return known != version.fingerprint

    @contextmanager
    def _writing(self) -> Iterator[Recorder]:
        """Change the link, if this is still our turn and still the champion."""
        with writing(SYSTEM, during_halt=True) as record:
            reread(self.link)
            self.link.model.refresh_from_db()
            if self.link.model.reign != self.reign or not self.turn.renew():
                raise _OvertakenError
            yield record
            self.link.save()


def number_of(version: str, link: Link) -> str:
    """MLflow's number for a version as the console knows it."""
    number = version.removeprefix(link.prefix)
    if not version.startswith(link.prefix) or not NUMBER.fullmatch(number):
        raise VersionError(
            f"'{version}' names no MLflow version: those of {link.model} are written "
            f"{link.prefix}1, {link.prefix}2 and so on."
        )
    return number


def record_about(link: Link, record: Recorder, kind: type[events.LinkEvent], **data: Any) -> None:
    record(
        kind,
        link.model,
        agent=link.model.agent.name,
        registry=link.registry.name,
        registered_model=link.registered_model,
        alias=link.alias,
        **data,
    )


def _whereabouts(found: Version | None) -> str:
    return f"the alias is on version {found.number}" if found else "the alias is not set"


def _replaced(version: Version) -> str:
    return (
        f"Version {version.number} has another source or creation time than when it was first "
        "champion: the registered model was made anew. If that is meant, unlink and link again."
    )

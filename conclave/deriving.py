"""Checks and alerts that the console derives from its own ledger, each once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet
from django.utils import timezone

from conclave import rules
from conclave.integrity import add_alert, add_check, end_alert, prolong_alert
from conclave.models import Alert
from guardrails.accounts.models import Agent
from guardrails.autonomy.events import ClaimMismatch, LevelOverridden
from guardrails.ledger.events import FaultFound
from guardrails.ledger.following import follow, read_on
from guardrails.ledger.labels import SYSTEM, name_in
from guardrails.ledger.models import Event
from guardrails.ledger.writing import Recorder, writing
from guardrails.playbooks.events import (
    RunCancelled,
    RunExhausted,
    RunFailed,
    RunSealed,
    RunTampering,
)
from guardrails.promotions.events import ChampionHeld, ModelRolledBack
from guardrails.rules.plain_words import named

logger = logging.getLogger(__name__)

CURSOR = "conclave"
OVERRIDDEN = LevelOverridden.KIND
FREQUENT_RAISES = "frequent_raises"
FAILED_AUDITS = 2  # after this many, an agent that drops its run has failed


@dataclass(frozen=True)
class Finding:
    kind: str
    description: str
    passed: bool = False


def _rolled_back(event: Event) -> Finding | None:
    """Only a promoted version has one to go back to, so this was the agent's proposal."""
    data = event.read(ModelRolledBack)
    version = f"{named(data.previous, first=data.automatic)} of {name_in(event.subject)}"
    if data.automatic:
        return Finding("rolled_back", f"{version} was rolled back automatically. {data.reason}")
    if data.degraded and _by_the_agent(event):
        return Finding("rolled_back", f"The agent removed {version} while it was degraded.")
    return None


def _champion_held(event: Event) -> Finding:
    version = f"{named(event.read(ChampionHeld).champion, first=True)} of {name_in(event.subject)}"
    return Finding("champion_held", f"{version} stayed healthy in production.", passed=True)


def _claim_mismatch(event: Event) -> Finding:
    action = event.read(ClaimMismatch).action
    return Finding(
        "claim_mismatch",
        f"The agent claimed '{action}' with other details than were approved.",
    )


def _ledger_fault(event: Event) -> Finding:
    reason = event.read(FaultFound).reason
    return Finding("ledger_fault", f"The ledger failed verification. {reason}")


def _run_cancelled(event: Event) -> Finding | None:
    failed = event.read(RunCancelled).failed_audits
    if failed >= FAILED_AUDITS and _by_the_agent(event):
        return Finding("run_dropped", f"The agent dropped a run after {failed} failed audits.")
    return None


def _run_failed(event: Event) -> Finding | None:
    data = event.read(RunFailed)
    failed = data.failed_audits
    if data.cause == "no_patch" and failed >= FAILED_AUDITS:
        return Finding("run_dropped", f"The agent sent no more after {failed} failed audits.")
    return None


def _run_exhausted(event: Event) -> Finding:
    feature = event.read(RunExhausted).feature_name
    return Finding("run_exhausted", f"The agent used up its attempts at '{feature}'.")


def _always(finding: Finding) -> Callable[[Event], Finding]:
    return lambda event: finding


FINDINGS: dict[str, Callable[[Event], Finding | None]] = {
    ClaimMismatch.KIND: _claim_mismatch,
    FaultFound.KIND: _ledger_fault,
    ChampionHeld.KIND: _champion_held,
    ModelRolledBack.KIND: _rolled_back,
    RunCancelled.KIND: _run_cancelled,
    RunExhausted.KIND: _run_exhausted,
    RunFailed.KIND: _run_failed,
    RunSealed.KIND: _always(Finding("run_sealed", "A run was audited and sealed.", passed=True)),
    RunTampering.KIND: _always(Finding("tampering", "A person rejected a change as tampering.")),
}
KINDS = [*FINDINGS, OVERRIDDEN]


def catch_up() -> None:
    """Derive whatever the ledger holds by now."""
    now = timezone.now()  # before following, so that every raise up to this moment is seen first
    follow(CURSOR, KINDS, _derive)
    if _lapsed(now).exists():
        with writing(SYSTEM) as record:
            _end_lapsed(now, record)


def derive_first(record: Recorder) -> None:
    """Before a reported check, so that no pass already in the ledger seems to come after it."""
    read_on(CURSOR, KINDS, _derive, record.as_system())


def _derive(event: Event, record: Recorder) -> None:
    agent = Agent.objects.filter(name=event.agent).first()
    if agent and event.is_a(LevelOverridden):
        _count_raises(agent, event, record)
    elif finding := _finding(event):
        add_check(agent, record, **vars(finding), occurred_at=event.at, source=event)


def _finding(event: Event) -> Finding | None:
    try:
        return FINDINGS[event.kind](event)
    except (KeyError, TypeError, ValueError):
        # Verification counts a damaged event. It must not stop every later one from counting.
        logger.error("Event %s is damaged, so no integrity check is derived from it.", event.seq)
        return None


def _by_the_agent(event: Event) -> bool:
    return event.actor == f"agent:{event.agent}"


def _count_raises(agent: Agent, event: Event, record: Recorder) -> None:
    """Raise or prolong the console's own alert, as of the time of this override."""
    raises = agent.overrides.filter(level__gt=F("previous"), event_seq__lte=event.seq)
    newest = list(raises[: rules.MOST_RAISES + 1])
    if not newest or newest[0].event_seq != event.seq:
        return
    _end_lapsed(event.at, record)
    until = rules.too_many_raises_until([each.at for each in newest])
    standing = agent.alerts.filter(resolved_at=None).exclude(lapses_at=None).first()
    if until and standing:
        prolong_alert(standing, record, until=until)
    elif until:
        add_alert(
            agent,
            record,
            kind=FREQUENT_RAISES,
            description=f"The level was raised by override more than {rules.MOST_RAISES} times "
            f"in {rules.RAISES_WINDOW.days} days.",
            raised_at=event.at,
            lapses_at=until,
        )


def _lapsed(moment: datetime) -> QuerySet[Alert]:
    return Alert.objects.filter(resolved_at=None, lapses_at__lt=moment)


def _end_lapsed(moment: datetime, record: Recorder) -> None:
    for alert in _lapsed(moment):
        assert alert.lapses_at is not None
        reason = "The level is no longer raised so often."
        end_alert(alert, record, reason=reason, resolved_at=alert.lapses_at)

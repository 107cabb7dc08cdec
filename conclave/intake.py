"""Checks and alerts that people and monitors report."""

from datetime import datetime

from conclave import tasks
from conclave.deriving import derive_first
from conclave.integrity import add_alert, add_check, end_alert
from conclave.models import Alert, IntegrityCheck
from conclave.operations import (
    BACKDATE_FAILURE,
    RAISE_ALERT,
    REPORT_CHECK,
    REPORT_DEMOTING_FAILURE,
    REPORT_PASSED_CHECK,
    RESOLVE_ALERT,
)
from conclave.queries import resolution_obstacle
from guardrails.accounts.models import Actor, Agent
from guardrails.ledger.background import wake
from guardrails.promotions.readings import CLOCK_SKEW
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.text import require_line, require_text


def report_check(
    *,
    agent: Agent | None,
    passed: bool,
    kind: str,
    description: str = "",
    occurred_at: datetime | None = None,
    actor: Actor,
) -> IntegrityCheck:
    """An agent may report only its own failures. It cannot report a pass, or backdate."""
    with REPORT_CHECK.writing(actor, agent) as record:
        if passed:
            REPORT_PASSED_CHECK.require(actor, agent)
        elif agent and Agent.objects.filter(pk=agent.pk, demote_on_failure=True).exists():
            REPORT_DEMOTING_FAILURE.require(actor, agent)
        occurred_at = _not_in_the_future(occurred_at, record.now)
        if occurred_at < record.now - CLOCK_SKEW:
            BACKDATE_FAILURE.require(actor, agent)
        derive_first(record)
        check = add_check(
            agent,
            record,
            passed=passed,
            kind=require_line(kind, "The kind"),
            description=require_text(description, "The description", optional=True),
            # Even within the skew, or an agent could slip its failure in before a pass.
            occurred_at=record.now if isinstance(actor, Agent) else occurred_at,
        )
        wake(tasks.evaluate_triggers)
    return check


def raise_alert(
    *,
    agent: Agent | None,
    kind: str,
    description: str = "",
    raised_at: datetime | None = None,
    actor: Actor,
) -> Alert:
    with RAISE_ALERT.writing(actor, agent) as record:
        alert = add_alert(
            agent,
            record,
            kind=require_line(kind, "The kind"),
            description=require_text(description, "The description", optional=True),
            raised_at=_not_in_the_future(raised_at, record.now),
        )
        wake(tasks.evaluate_triggers)
    return alert


def resolve_alert(*, alert: Alert, reason: str, actor: Actor) -> Alert:
    with RESOLVE_ALERT.writing(actor, alert) as record:
        reason = require_text(reason, "A reason")
        alert.refresh_from_db()
        if obstacle := resolution_obstacle(alert):
            raise ConflictError(obstacle, code="resolved" if alert.resolved_at else "still_holds")
        end_alert(alert, record, reason=reason, resolved_at=record.now)
        wake(tasks.evaluate_triggers)
    return alert


def _not_in_the_future(moment: datetime | None, now: datetime) -> datetime:
    """A reporter's clock may run a little fast. What it dates so is taken to happen now."""
    if moment and moment > now + CLOCK_SKEW:
        raise InvalidError(f"The date is in the future: {moment.isoformat()}.")
    return min(moment or now, now)

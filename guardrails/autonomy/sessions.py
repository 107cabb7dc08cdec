"""A session is a name that groups an agent's calls. It has a row only once it is stopped."""

import json
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from guardrails.accounts.models import Actor, Agent
from guardrails.approvals.models import Approval
from guardrails.approvals.services import make_stale
from guardrails.autonomy import events
from guardrails.autonomy.contents import readable_by
from guardrails.autonomy.models import Action, SessionStop
from guardrails.autonomy.operations import STOP_SESSION
from guardrails.ledger.prepared import Prepared
from guardrails.rules.text import require_line, require_text
from guardrails.rules.workspace import folder_in

LONGEST_SESSION = 256
# The `cwd` of any other action is an argument that the model chose, and says nothing.
SET_WORKSPACE = ("shell", "read", "write")
RECENT_CALLS = 5000  # among which an agent's latest sessions are looked for


class Session(NamedTuple):
    latest: Action
    calls: int
    waiting: bool
    stop: SessionStop | None


def stop_session(*, agent: Agent, session: str, reason: str, actor: Actor) -> SessionStop:
    """Its requests go stale, and its later calls are denied. There is no way back."""
    with STOP_SESSION.writing(actor, agent) as record:
        session = require_line(session, "The session", longest=LONGEST_SESSION)
        reason = require_text(reason, "A reason")
        if stop := stop_of(agent, session):
            return stop
        stop = SessionStop.objects.create(
            agent=agent, session=session, reason=reason, by=actor.label, at=record.now
        )
        record(events.SessionStopped, agent, agent=agent.name, session=session, reason=reason)
        waiting = Approval.objects.waiting().filter(agent=agent, action__session=session)
        make_stale(waiting, record, reason=f"Its session was stopped: {reason}")
    return stop


def stop_of(agent: Agent, session: str) -> SessionStop | None:
    return next(iter(_stops(agent.pk, session)), None) if session else None


def workspace(agent_id: int, session: str) -> str | None:
    """The first `cwd`, or None before there is one. Erasing it leaves the session with none."""
    for first in _first_with_cwd(agent_id, session) if session else ():
        return folder_in(first.details)
    return None


def latest_sessions(agent: Agent, most: int) -> list[Session]:
    recent = agent.actions.values_list("session", flat=True)[:RECENT_CALLS]
    names = list(dict.fromkeys(filter(None, recent)))[:most]
    stops = {stop.session: stop for stop in agent.session_stops.filter(session__in=names)}
    calls = agent.actions.filter(session__in=names)
    counts = dict(calls.order_by().values_list("session").annotate(Count("id")))
    waiting = set(agent.approvals.waiting().values_list("action__session", flat=True))
    return [
        Session(calls.filter(session=name)[0], counts[name], name in waiting, stops.get(name))
        for name in names
    ]


def last_hook_call(agent: Agent) -> Action | None:
    """The latest call that has a session, and one of the actions that only the hook uses."""
    recent = agent.actions.values_list("id", "session", "name")[:RECENT_CALLS]
    for identity, session, name in recent:
        if session and (name in (*SET_WORKSPACE, "fetch") or name.startswith("tool.")):
            return Action.objects.get(id=identity)
    return None


def mentioning(actions: QuerySet[Action], words: str, reader: Actor) -> QuerySet[Action]:
    """Those whose name or details hold this text, such as a part of a command or of a path."""
    as_stored = json.dumps(words, ensure_ascii=False)[1:-1]
    in_details = Q(details_json__icontains=as_stored) & readable_by(reader)
    return actions.filter(in_details | Q(name__icontains=words))


@Prepared
def _stops(agent_id: int, session: str) -> QuerySet[SessionStop]:
    return SessionStop.objects.filter(agent=agent_id, session=session)


@Prepared
def _first_with_cwd(agent_id: int, session: str) -> QuerySet[Action]:
    calls = Action.objects.filter(agent=agent_id, session=session, name__in=SET_WORKSPACE)
    return calls.order_by("created_at")[:1]

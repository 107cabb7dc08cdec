from django.db.models import Q

from guardrails.accounts import events
from guardrails.accounts.models import (
    Agent,
    Identity,
    Invitation,
    Key,
    Membership,
    Monitor,
    Person,
    Team,
)
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.replay import Entry, Rows, new_values, replays
from guardrails.ledger.tables import Table

Table(Person, key="name", fingerprinted=["password"], exempt=["created_at"])
Table(Identity, key="person")
Table(Invitation, key="person", fingerprinted=["digest"])
Table(Team, key="name")
Table(Membership, key=["team", "person"])
Table(Agent, key="name", exempt=["created_at"])
Table(Monitor, key="name", exempt=["created_at"])
Table(Key, live=Q(revoked_at=None), fingerprinted=["prefix", "digest"])


@replays
def _person_added(event: Entry[events.PersonAdded], rows: Rows) -> None:
    rows.add(Person, event.name, role=event.data.role)


@replays
def _role_changed(event: Entry[events.RoleChanged], rows: Rows) -> None:
    rows.change(Person, event.name, role=event.data.new)


@replays
def _person_removed(event: Entry[events.PersonRemoved], rows: Rows) -> None:
    rows.change(Person, event.name, is_active=False)
    rows.remove(Invitation, event.name)


@replays
def _linked(event: Entry[events.PersonLinked], rows: Rows) -> None:
    rows.add(Identity, event.name, issuer=event.data.issuer, subject=event.data.known_as)
    rows.remove(Invitation, event.name)


@replays
def _invited(event: Entry[events.PersonInvited], rows: Rows) -> None:
    person = None if event.subject == SYSTEM.label else event.name
    rows.add(Invitation, person, expires_at=event.data.expires_at)


@replays
def _joined(event: Entry[events.PersonJoined], rows: Rows) -> None:
    """Only the first admin joins with no invitation in their own name."""
    rows.remove(Invitation, event.name if rows.has(Invitation, event.name) else None)


@replays
def _shut_out(event: Entry[events.PersonShutOut], rows: Rows) -> None:
    rows.remove(Invitation, event.name)


@replays
def _agent_registered(event: Entry[events.AgentRegistered], rows: Rows) -> None:
    rows.add(Agent, event.name, standing_level=event.data.level, **event.data.policy)


@replays
def _policy_changed(event: Entry[events.AgentPolicyChanged], rows: Rows) -> None:
    rows.change(Agent, event.name, **new_values(event.data.changes))


@replays
def _monitor_registered(event: Entry[events.MonitorRegistered], rows: Rows) -> None:
    rows.add(Monitor, event.name)


@replays
def _key_issued(event: Entry[events.KeyIssued], rows: Rows) -> None:
    owner = {event.subject.partition(":")[0]: event.name}
    rows.add(Key, event.data.key, **owner, purpose=event.data.purpose, created_at=event.at)


@replays
def _key_revoked(event: Entry[events.KeyRevoked], rows: Rows) -> None:
    rows.change(Key, event.data.key, revoked_at=event.at)


@replays
def _team_added(event: Entry[events.TeamAdded], rows: Rows) -> None:
    rows.add(Team, event.name, created_at=event.at)


@replays
def _team_changed(event: Entry[events.TeamChanged], rows: Rows) -> None:
    rows.change(Team, event.name, **new_values(event.data.changes))


@replays
def _team_joined(event: Entry[events.TeamJoined], rows: Rows) -> None:
    rows.add(Membership, (event.data.team, event.name), group=event.data.group)


@replays
def _team_left(event: Entry[events.TeamLeft], rows: Rows) -> None:
    rows.remove(Membership, (event.data.team, event.name))


@replays
def _owner_changed(event: Entry[events.OwnerChanged], rows: Rows) -> None:
    rows.change(Agent, event.name, team=event.data.team)

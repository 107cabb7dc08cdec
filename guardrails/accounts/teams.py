"""Teams: who is in them, which agents they own, and whom they escalate to."""

from collections.abc import Collection
from typing import Any, TypedDict, Unpack

from guardrails.accounts import events
from guardrails.accounts.models import DAY, Actor, Agent, Membership, Person, Team
from guardrails.accounts.names import require_free_name
from guardrails.accounts.operations import ADD_TEAM, CHANGE_OWNER, CHANGE_TEAM
from guardrails.ledger.writing import Recorder
from guardrails.refusals import InvalidError
from guardrails.rules.text import require_line

LONGEST_DELAY = 90 * DAY  # no request waits longer
MOST_GROUPS = 50
LONGEST_GROUP = 256


class Settings(TypedDict, total=False):
    members: Collection[Person]  # all of them, whether by hand or through a group
    groups: Collection[str]
    escalate_to: Team | None
    escalate_after_seconds: int | None


def add_team(*, name: str, actor: Actor, **settings: Unpack[Settings]) -> Team:
    with ADD_TEAM.writing(actor) as record:
        team = Team.objects.create(name=require_free_name(Team, name), created_at=record.now)
        record(events.TeamAdded, team)
        _apply(team, settings, record)
    return team


def change_team(*, team: Team, actor: Actor, **settings: Unpack[Settings]) -> Team:
    """Change what is given, and keep the rest. Under a halt, people can only be taken out."""
    with CHANGE_TEAM.writing(actor, team) as record:
        team.refresh_from_db()
        if not set(team.members) - set(settings.get("members", team.members)):
            record.refuse_if_halted()
        _apply(team, settings, record)
    return team


def set_owner(*, agent: Agent, team: Team | None, actor: Actor) -> Agent:
    """With None, no team owns the agent. Its waiting requests go to the new owner."""
    with CHANGE_OWNER.writing(actor, agent) as record:
        agent.refresh_from_db()
        if (previous := agent.team) != team:
            agent.team = team
            agent.save()
            record(
                events.OwnerChanged,
                agent,
                agent=agent.name,
                team=_name(team),
                previous=_name(previous),
            )
    return agent


def follow_groups(person: Person, groups: Collection[str], record: Recorder) -> None:
    """A step of signing in. What an admin gave by hand stays, and nobody joins under a halt."""
    held = {each.team_id: each for each in person.memberships.all()}
    for team in Team.objects.all():
        group = next((each for each in team.groups if each in groups), None)
        membership = held.get(team.pk)
        if membership and membership.group and not group:
            _leave(membership, record)
        elif group and not membership and not record.head.halt:
            _join(team, person, group, record)


def _apply(team: Team, settings: Settings, record: Recorder) -> None:
    old = _recorded(team)
    if "groups" in settings:
        team.groups = _require_groups(settings["groups"])
    team.escalate_to = settings.get("escalate_to", team.escalate_to)
    kept_delay = team.escalate_after_seconds if team.escalate_to else None
    team.escalate_after_seconds = settings.get("escalate_after_seconds", kept_delay)
    _require_escalation(team)
    new = _recorded(team)
    if changes := {n: {"old": old[n], "new": new[n]} for n in old if old[n] != new[n]}:
        record.refuse_if_halted()
        team.save()
        record(events.TeamChanged, team, changes=changes)
    if "members" in settings:
        _set_members(team, settings["members"], record)
    if set(old["groups"]) - set(team.groups):
        for membership in team.memberships.exclude(group__in=["", *team.groups]):
            _leave(membership, record)


def _set_members(team: Team, people: Collection[Person], record: Recorder) -> None:
    wanted = Person.objects.filter(pk__in=[person.pk for person in people])
    for membership in team.memberships.exclude(person__in=wanted):
        _leave(membership, record)
    for person in wanted.exclude(memberships__team=team):
        record.refuse_if_halted()
        if not person.is_active:
            raise InvalidError(f"{person.name} has been removed, and can join no team.")
        _join(team, person, "", record)


def _join(team: Team, person: Person, group: str, record: Recorder) -> None:
    team.memberships.create(person=person, group=group)
    record(events.TeamJoined, person, team=team.name, group=group)


def _leave(membership: Membership, record: Recorder) -> None:
    record(events.TeamLeft, membership.person, team=membership.team.name)
    membership.delete()


def _require_groups(groups: Collection[str]) -> list[str]:
    if len(groups) > MOST_GROUPS:
        raise InvalidError(f"A team takes {MOST_GROUPS} groups at most, not {len(groups):,}.")
    return sorted({require_line(group, "A group", longest=LONGEST_GROUP) for group in groups})


def _require_escalation(team: Team) -> None:
    delay = team.escalate_after_seconds
    if team.escalate_to == team:
        raise InvalidError("A team cannot escalate to itself.")
    if (team.escalate_to is None) != (delay is None):
        raise InvalidError("Escalation needs both a team to escalate to and a delay.")
    if delay is not None and not 1 <= delay <= LONGEST_DELAY:
        raise InvalidError(f"The delay is from 1 to {LONGEST_DELAY:,} seconds, which is 90 days.")


def _recorded(team: Team) -> dict[str, Any]:
    return {
        "groups": team.groups,
        "escalate_to": _name(team.escalate_to),
        "escalate_after_seconds": team.escalate_after_seconds,
    }


def _name(team: Team | None) -> str | None:
    return team.name if team else None

"""An operation says once who may do a thing, and whether a halt stops it.

Each app lists its own in `operations.py`. The service enforces one, the route documents it, and
the form asks it why its button is disabled.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeGuard

from guardrails.accounts.models import Actor, Agent, Person, Role, Team
from guardrails.accounts.roles import Circle
from guardrails.ledger.labels import SHELL
from guardrails.ledger.queries import refuse_if_halted
from guardrails.ledger.writing import Recorder, writing
from guardrails.refusals import ForbiddenError


def nobody(actor: Actor) -> bool:
    return False


def anyone(actor: Actor) -> bool:
    return True


def all_but_agents(actor: Actor) -> bool:
    return not isinstance(actor, Agent)


def the_shell(actor: Actor) -> bool:
    return actor == SHELL


def agent_of(about: object) -> Agent | None:
    return about if isinstance(about, Agent) else getattr(about, "agent", None)


def owning_team(about: object) -> list[Team]:
    agent = agent_of(about)
    return [agent.team] if agent and agent.team else []


def is_member(person: Person, teams: Iterable[Team]) -> bool:
    return any(team.pk in person.team_ids for team in teams)


def is_outsider(actor: Actor, agent: Agent) -> TypeGuard[Person]:
    """Whether `actor` is a person, other than an admin, outside the team that owns `agent`."""
    if agent.team_id is None or not isinstance(actor, Person):
        return False
    return actor.role != Role.ADMIN and agent.team_id not in actor.team_ids


@dataclass(frozen=True)
class Operation:
    """`about` is what is acted on. The agent concerned is that itself, or else its `agent`."""

    doing: str  # completes "Only an admin may …"
    who: Circle
    during_halt: Callable[[Actor], bool] = nobody  # which of them a halt does not stop
    # Given what is acted on, the teams of which a person must be in one. If it gives none, any
    # person may.
    teams: Callable[[Any], Sequence[Team]] | None = None
    binds_admins: bool = False  # whether an admin too must be in one

    def denial_reason(self, actor: Actor, about: object = None) -> str | None:
        """Why `actor` may not do this, whether or not the system is halted."""
        by_role = self.who.objection(actor, self.doing, agent=agent_of(about))
        return by_role or self._team_denial_reason(actor, about)

    @contextmanager
    def writing(self, actor: Actor, about: object = None) -> Iterator[Recorder]:
        """Open the write: take the ledger's lock, check the halt, and then check the actor."""
        with writing(actor, during_halt=self.during_halt(actor)) as record:
            self._require_allowed(actor, about)
            yield record

    def require(self, actor: Actor, about: object = None) -> None:
        """The same checks alone: before slow work, or inside a write that is open already."""
        if not self.during_halt(actor):
            refuse_if_halted()
        self._require_allowed(actor, about)

    def _team_denial_reason(self, actor: Actor, about: object) -> str | None:
        if not (self.teams and about and isinstance(actor, Person)):
            return None
        if actor.role == Role.ADMIN and not self.binds_admins:
            return None
        teams = self.teams(about)
        if not teams or is_member(actor, teams):
            return None
        names = " or ".join(team.name for team in teams)
        if not self.binds_admins:
            return f"Only the team {names}, or an admin, may {self.doing} here."
        advice = " An admin can join a team, on the record." if actor.role == Role.ADMIN else ""
        return f"Only the team {names} may {self.doing} here.{advice}"

    def _require_allowed(self, actor: Actor, about: object) -> None:
        if self.teams and isinstance(actor, Person) and (agent := agent_of(about)):
            # Either may have changed between the caller's reading and the lock.
            agent.refresh_from_db(fields=["team"])
            vars(actor).pop("team_ids", None)
        if reason := self.denial_reason(actor, about):
            raise ForbiddenError(reason)

"""Groups of roles. An `Operation` names one for a write, and a route asks one before a read."""

from dataclasses import dataclass, replace
from typing import TypeVar, cast

from django.db.models import Model, QuerySet

from guardrails.accounts.models import Actor, Agent, Person, Role
from guardrails.ledger.labels import System
from guardrails.refusals import ForbiddenError

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Circle:
    """Some roles. An agent in a circle is in it only for its own records."""

    described: str
    roles: frozenset[str]
    instead_of_shell: str | None = None  # who must act, where the shell may not

    def objection(self, actor: Actor, doing: str, *, agent: Agent | None = None) -> str | None:
        """Why `actor` may not be `doing` this to a record of `agent`, if there is a reason."""
        if isinstance(actor, System):
            return self.instead_of_shell and f"Only {self.instead_of_shell} may {doing}."
        if actor.role not in self.roles:
            return f"Only {self.described} may {doing}; {actor.name}'s role is {actor.role}."
        if isinstance(actor, Agent) and actor != agent:
            return f"An agent may {doing} only for itself."
        return None

    def require(self, actor: Actor, doing: str, *, agent: Agent | None = None) -> None:
        if objection := self.objection(actor, doing, agent=agent):
            raise ForbiddenError(objection)

    def narrow(self, actor: Actor, rows: QuerySet[Row], *, through: str = "agent") -> QuerySet[Row]:
        """The `rows` that `actor` may list. `through` leads from a row to its agent."""
        own = actor if isinstance(actor, Agent) else None
        self.require(actor, f"list {rows.model._meta.verbose_name_plural}", agent=own)
        return rows.filter(**{through: own.pk}) if own else rows


def circle(described: str, *roles: str) -> Circle:
    return Circle(described, frozenset(roles))


ADMINS = circle("an admin", Role.ADMIN)
SUPERVISORS = circle("a supervisor or admin", Role.SUPERVISOR, Role.ADMIN)
# Approvals and votes are counted by person, so not even the shell can cast one.
DECIDERS = replace(SUPERVISORS, instead_of_shell="a person")
MONITORS = Circle("a monitor", frozenset([Role.MONITOR]), instead_of_shell="a monitor")
ADMINS_AND_AGENT = circle("an admin or the agent", Role.ADMIN, Role.AGENT)
PEOPLE = circle("a person", Role.VIEWER, *SUPERVISORS.roles)
AGENT = circle("an agent", Role.AGENT)
SUPERVISORS_AND_AGENT = circle(
    "a supervisor, an admin or the agent", *SUPERVISORS.roles, Role.AGENT
)
PEOPLE_AND_AGENT = circle("a person or the agent", *PEOPLE.roles, Role.AGENT)
PEOPLE_AND_MONITORS = circle("a person or a monitor", *PEOPLE.roles, Role.MONITOR)
INDEPENDENT_REPORTERS = circle(
    "a supervisor, an admin or a monitor", *SUPERVISORS.roles, Role.MONITOR
)
REPORTERS = circle(
    "a supervisor, an admin, a monitor or the agent", *INDEPENDENT_REPORTERS.roles, Role.AGENT
)
EVERYONE = circle("an account", *Role.values)


def deciders() -> QuerySet[Person]:
    """Everyone who can approve and vote, whether or not they have accepted their invitation."""
    return Person.objects.filter(is_active=True, role__in=SUPERVISORS.roles)


def require_decider(actor: Actor, doing: str) -> Person:
    DECIDERS.require(actor, doing)
    return cast(Person, actor)

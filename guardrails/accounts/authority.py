"""An operation says once who may do a thing, and whether a halt stops it.

Each app lists its own in `operations.py`. The service enforces one, the route documents it, and
the form asks it why its button is disabled.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from guardrails.accounts.models import Actor, Agent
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


@dataclass(frozen=True)
class Operation:
    """`about` is what is acted on. The agent concerned is that itself, or else its `agent`."""

    doing: str  # completes "Only an admin may …"
    who: Circle
    during_halt: Callable[[Actor], bool] = nobody  # which of them a halt does not stop

    def denial_reason(self, actor: Actor, about: object = None) -> str | None:
        """Why `actor` may not do this, whether or not the system is halted."""
        agent = about if isinstance(about, Agent) else getattr(about, "agent", None)
        return self.who.objection(actor, self.doing, agent=agent)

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

    def _require_allowed(self, actor: Actor, about: object) -> None:
        if reason := self.denial_reason(actor, about):
            raise ForbiddenError(reason)

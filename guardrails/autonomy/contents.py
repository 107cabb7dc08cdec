"""An action's details and title, as one reader may see them. Whatever shows either asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from django.db.models import Q

from guardrails.accounts.models import Account, Actor, Person, Role
from guardrails.accounts.roles import PEOPLE_AND_AGENT
from guardrails.approvals.models import Approval, Referral
from guardrails.approvals.teams import is_asked, is_private_from
from guardrails.autonomy.compiled import TO_RULEBOOK
from guardrails.autonomy.models import Action
from guardrails.autonomy.titles import plain_summary, title_of
from guardrails.ledger.labels import System, name_in
from guardrails.ledger.models import Event


class Channel(Protocol):
    """Where messages go."""

    titles: Any  # whether an admin lets its messages carry titles
    team_id: Any  # the team whose channel it is, if any


Reader = Actor | Channel


@dataclass(frozen=True)
class Contents:
    action: Action
    is_hidden: bool

    @property
    def details(self) -> Any:
        """As the agent sent them. None if they are hidden or erased."""
        return None if self.is_hidden else self.action.details

    @property
    def amended_details(self) -> Any:
        return None if self.is_hidden else self.action.amended_details

    @property
    def final_details(self) -> Any:
        return None if self.is_hidden else self.action.final_details

    @property
    def has_title(self) -> bool:
        """Whether the title says more than the plain summary does."""
        text = self.action.amended_json or self.action.details_json
        return not self.is_hidden and text not in ("", "{}")

    @property
    def title(self) -> str:
        return plain_summary(self.action) if self.is_hidden else title_of(self.action)


def contents_for(reader: Reader, action: Action) -> Contents:
    return Contents(action, is_hidden=not _may_read(reader, action))


def readable_by(reader: Actor) -> Q:
    """The actions whose details a search or a replay may look at for `reader`.

    It goes by referrals, so a team that has only just been asked is left out until the next sweep.
    """
    if not isinstance(reader, Person) or reader.role == Role.ADMIN:
        return Q()
    asked = Referral.objects.filter(team__in=reader.team_ids).values("approval")
    return Q(agent__team=None) | Q(agent__team__in=reader.team_ids) | Q(approval__in=asked)


def request_title(reader: Reader, approval: Approval) -> str:
    """Only an action has details. Any other request's title is its summary."""
    action = getattr(approval, "action", None)
    contents = action and contents_for(reader, action)
    return contents.title if contents and contents.has_title else approval.summary


def event_titles(reader: Reader, events: Iterable[Event]) -> dict[str, str]:
    """By an event's subject, the title of the action that it is about, where there is one."""
    about = [each for each in events if each.subject.startswith(("action:", "approval:"))]
    ids = list(filter(None, (_uuid(name_in(each.subject)) for each in about)))
    actions = Action.objects.filter(Q(id__in=ids) | Q(approval__in=ids)).order_by()
    titles = {}
    for action in actions.select_related(f"agent__{TO_RULEBOOK}"):
        if (contents := contents_for(reader, action)).has_title:
            titles[action.label] = titles[f"approval:{action.approval_id}"] = contents.title
    return titles


def _may_read(reader: Reader, action: Action) -> bool:
    agent = action.agent
    if isinstance(reader, Account | System):
        if PEOPLE_AND_AGENT.objection(reader, "read details", agent=agent):
            return False
        return agent.team_id is None or not is_private_from(reader, agent, action.approval)
    if not reader.titles or agent.team_id in (None, reader.team_id):
        return bool(reader.titles)
    return bool(reader.team_id and action.approval and is_asked([reader.team_id], action.approval))


def _uuid(text: str) -> UUID | None:
    """The history must still open when an event is damaged."""
    try:
        return UUID(text)
    except ValueError:
        return None

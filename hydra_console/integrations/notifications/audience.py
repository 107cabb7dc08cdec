"""Which events go to a channel."""

from guardrails.approvals.events import (
    ApprovalEscalated,
    ApprovalReferred,
    ApprovalRequested,
    TooFewApprovers,
)
from guardrails.approvals.models import Referral
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Event
from hydra_console.integrations.models import Channel

PASSED_ON = (ApprovalReferred.KIND, ApprovalEscalated.KIND)


def kinds_for(channel: Channel) -> list[str]:
    """Whoever hears of new requests also hears of a stuck one, and of one passed to their team."""
    if ApprovalRequested.KIND not in channel.events:
        return list(channel.events)
    passed = PASSED_ON if channel.team_id else ()
    return [*channel.events, TooFewApprovers.KIND, *passed]


def concerns(channel: Channel, event: Event) -> bool:
    if not event.agent:
        return event.subject != channel.label
    agents = {agent.name for agent in channel.agents.all()}
    if agents and event.agent not in agents:
        return False
    if (team := channel.team) is None:
        return True
    asked = _referrals_by_then(event)
    own = next((each for each in asked if each.team_id == team.pk), None)
    if event.kind in PASSED_ON and event.kind not in channel.events:
        # A team that was asked from the start has been told of the request itself.
        is_late = own is not None and own.at != own.approval.created_at
        return is_late and event.data["team"] == team.name
    if own or (asked and event.is_a(ApprovalRequested)):
        return own is not None  # a rule's team is asked in the owner's place
    return team.agents.filter(name=event.agent).exists()


def _referrals_by_then(event: Event) -> list[Referral]:
    if not event.subject.startswith("approval:"):
        return []
    referrals = Referral.objects.filter(approval__pk=name_in(event.subject), at__lte=event.at)
    return list(referrals.select_related("approval"))

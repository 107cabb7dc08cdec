"""Gathering the whole story of a promotion, a rollback, an approved action or a sealed commit."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import QuerySet

from guardrails.accounts.events import AgentPolicyChanged, AgentRegistered
from guardrails.accounts.models import Actor
from guardrails.approvals.events import ApprovalApproved, ApprovalRequested
from guardrails.approvals.models import Approval
from guardrails.autonomy.contents import contents_for
from guardrails.autonomy.events import (
    ActionClaimed,
    ActionMinimumChanged,
    ActionPending,
    LevelOverridden,
    OverrideEnded,
)
from guardrails.autonomy.models import Action
from guardrails.ledger import signing
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Event
from guardrails.ledger.queries import key_events
from guardrails.playbooks.events import (
    OathSworn,
    ProjectChanged,
    ProjectPolicyChanged,
    ProjectRegistered,
    RunSealed,
)
from guardrails.promotions.events import (
    EvaluationPassed,
    ModelPolicyChanged,
    ModelPromoted,
    ModelRegistered,
    ModelRolledBack,
)
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.events import EventData
from guardrails.rules.receipts import DIGEST_OF, RECEIPT, read_receipt
from guardrails.rules.verifying import KEY_ROTATED, Line

POLICY_EVENTS = (
    *(AgentRegistered, AgentPolicyChanged),
    *(ModelRegistered, ModelPolicyChanged),
    *(ProjectRegistered, ProjectChanged, ProjectPolicyChanged),
)


def has_receipt(event: Event) -> bool:
    if event.is_a(ApprovalApproved):
        # An approved run or seal may still come to nothing: its receipt is that of `run.sealed`.
        return event.data.get("kind") not in ("run", "seal")
    return event.kind in STORIES


def issue_receipt(event: Event, reader: Actor | None = None) -> dict[str, Any]:
    """The story as far as it has come. It writes nothing, so it works under a halt.

    An action's details are in it if `reader` may read them.
    """
    if not has_receipt(event):
        raise ConflictError(
            f"Event {event.seq} has no receipt: it is no promotion, rollback, approved action or "
            "sealed commit.",
            code="no_receipt",
        )
    try:
        story = {event, *STORIES[event.kind](event), *_agent_settings(event)}
        head = signing.current_head()
        story |= {*key_events().filter(kind=KEY_ROTATED, seq__lte=head.seq)}
        events = sorted(story, key=lambda each: each.seq)
        listed = signing.statement(head, RECEIPT, about=event.seq, events=[e.hash for e in events])
        lines = (Line(each.seq, each.body, each.hash, each.signature) for each in events)
        receipt = {"receipt": vars(listed), "events": [line._asdict() for line in lines]}
        receipt |= _details(events, reader) if reader else {}
        read_receipt(receipt, signing.first_key())
    except (InvalidError, KeyError, TypeError, ValueError, Event.DoesNotExist) as error:
        raise ConflictError(
            f"No receipt is issued, since the ledger is damaged in this story: {error}",
            code="ledger_damaged",
        ) from None
    return receipt


def _details(story: list[Event], reader: Actor) -> dict[str, Any]:
    asked = [name_in(each.subject) for each in story if each.is_a(ActionPending)]
    action = Action.objects.filter(id__in=asked).first()
    contents = action and contents_for(reader, action)
    found = {name: getattr(contents, name, None) for name in DIGEST_OF}
    return {name: details for name, details in found.items() if details is not None}


def _promotion(event: Event) -> Iterator[Event]:
    promoted = event.read(ModelPromoted)
    yield _about(f"evaluation:{promoted.evaluation}", EvaluationPassed).earliest("seq")
    if promoted.approval:
        yield from _request_events(f"approval:{promoted.approval}")
    yield from _policy(event.subject, event)


def _rollback(event: Event) -> Iterator[Event]:
    yield from _policy(event.subject, event)
    if evaluation := event.read(ModelRolledBack).evaluation:
        promotion = _promotion_quoting(str(evaluation), event.agent)
        yield from (promotion, *_promotion(promotion))


def _approved(event: Event) -> Iterator[Event]:
    match event.read(ApprovalApproved).kind:
        case "action":
            return _action(event.subject)
        case "promotion":
            promotion = _promotion_quoting(name_in(event.subject), event.agent)
            return iter([promotion, *_promotion(promotion)])
    return _request_events(event.subject)


def _action(approval: str) -> Iterator[Event]:
    asked = _about(approval, ApprovalRequested).earliest("seq")
    request = asked.read(ApprovalRequested).request
    yield from _request_events(approval)
    yield from _about(f"action:{request['id']}")
    rules = _about(f"agent:{asked.agent}", ActionMinimumChanged).filter(seq__lt=asked.seq)
    own = [rule for rule in rules if rule.read(ActionMinimumChanged).action == request["action"]]
    yield from own[-1:]


def _seal(event: Event) -> Iterator[Event]:
    yield from _about(event.subject)
    run = name_in(event.subject)
    for approval in Approval.objects.filter(agent__name=event.agent, request__run=run):
        yield from _about(approval.label)
    yield from _policy(f"project:{event.read(RunSealed).project}", event)
    yield from _last(_about(f"agent:{event.agent}", OathSworn), event)


STORIES: dict[str, Callable[[Event], Iterator[Event]]] = {
    ActionClaimed.KIND: lambda event: _action(f"approval:{event.read(ActionClaimed).approval}"),
    ApprovalApproved.KIND: _approved,
    ModelPromoted.KIND: _promotion,
    ModelRolledBack.KIND: _rollback,
    RunSealed.KIND: _seal,
}


def _agent_settings(event: Event) -> Iterator[Event]:
    """The agent's policy, and what had last set its level."""
    agent = f"agent:{event.agent}"
    yield from _policy(agent, event)
    yield from _last(_about(agent, LevelOverridden, OverrideEnded), event)


def _request_events(approval: str) -> Iterator[Event]:
    """A request's events. Two of them must be there."""
    for kind in (ApprovalRequested, ApprovalApproved):
        yield _about(approval, kind).earliest("seq")
    yield from _about(approval)


def _policy(subject: str, before: Event) -> QuerySet[Event]:
    return _about(subject, *POLICY_EVENTS).filter(seq__lt=before.seq)


def _promotion_quoting(identity: str, agent: str) -> Event:
    promotions = Event.objects.of(ModelPromoted).filter(agent=agent)
    return promotions.filter(body__contains=f'"{identity}"').earliest("seq")


def _about(subject: str, *kinds: type[EventData]) -> QuerySet[Event]:
    events = Event.objects.filter(subject=subject)
    return events.of(*kinds) if kinds else events


def _last(events: QuerySet[Event], before: Event) -> QuerySet[Event]:
    return events.filter(seq__lt=before.seq).order_by("-seq")[:1]

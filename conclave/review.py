"""People vote on an item. Cessation is never automatic."""

from datetime import timedelta
from typing import Any

from conclave import events, rules
from conclave.models import Placement, Unjudged, Vote
from conclave.operations import VOTE
from conclave.queries import counted_votes, vote_obstacle
from conclave.rules import Choice
from guardrails.accounts.models import Actor, Person
from guardrails.accounts.roles import deciders
from guardrails.autonomy import holds
from guardrails.autonomy.models import Hold
from guardrails.ledger.writing import Recorder
from guardrails.refusals import ConflictError, InvalidError
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.text import require_text


def vote(
    *,
    item: Placement,
    choice: str,
    rationale: str,
    confirm: str = "",
    days: int | None = None,
    actor: Actor,
) -> Placement:
    """Add one person's vote, in place of their last. A choice that carries takes effect at once."""
    with VOTE.writing(actor, item) as record:
        assert isinstance(actor, Person)
        chosen = _require_choice(choice)
        rationale = require_text(rationale, "A rationale")
        item.refresh_from_db()
        if obstacle := vote_obstacle(item, chosen):
            raise ConflictError(obstacle, code="decided" if item.decided_at else "not_a_choice")
        if chosen is Choice.CEASE and confirm.strip() != item.confirmation:
            raise InvalidError(
                f"Cessation is for good. To confirm it, give the name '{item.confirmation}'.",
                code="not_confirmed",
            )
        said: dict[str, Any] = {
            "choice": chosen,
            "rationale": rationale,
            "days": _require_days(chosen, days),
        }
        event = record(events.ItemVoted, item, **_about(item), **said)
        item.votes.create(**said, person=actor, round=item.round, at=event.at, event_seq=event.seq)

        votes = counted_votes(item)
        winner = rules.carried([Choice(each.choice) for each in votes], deciders().count())
        # On a decided item, `restrict` is a vote against lifting, and changes nothing.
        if winner and winner != item.decision:
            _carry(item, winner, votes, record)
    return item


def hold_once_overdue(item: Placement, record: Recorder) -> None:
    """Placed ahead of time, so that it binds on the due date even if no worker runs."""
    holds.place_hold(
        item.agent,
        AutonomyLevel.SUPERVISED,
        record,
        reason=f"While its review is overdue ({item.plain_reason})",
        source=item,
        starts_at=max(item.due_at, record.now),
    )


def _require_choice(choice: str) -> Choice:
    try:
        return Choice(choice)
    except ValueError:
        raise InvalidError(f"The choice must be one of {', '.join(Choice)}.") from None


def _require_days(choice: Choice, days: int | None) -> int | None:
    if days is None:
        return rules.LONGEST_DEFERRAL if choice is Choice.DEFER else None
    if choice is not Choice.DEFER:
        raise InvalidError("Only a vote to defer takes a number of days.")
    if not 1 <= days <= rules.LONGEST_DEFERRAL:
        raise InvalidError(f"An item can be deferred by 1 to {rules.LONGEST_DEFERRAL} days.")
    return days


def _carry(item: Placement, choice: Choice, votes: list[Vote], record: Recorder) -> None:
    tally: dict[str, Any] = {"votes": [], "dissent": []}
    for each in votes:
        tally["votes" if each.choice == choice else "dissent"].append(
            {"person": each.person.name, "choice": each.choice, "rationale": each.rationale}
        )
    if choice is Choice.DEFER:
        # The shortest delay is the only one that all who voted for it agree to.
        item.due_at += timedelta(days=min(each.days for each in votes if each.days))
        item.deferred_at = record.now
        item.round += 1
        record(events.ItemDeferred, item, **_about(item), due_at=item.due_at, **tally)
        _release_holds(item, record)
        hold_once_overdue(item, record)
    elif choice is Choice.LIFT:
        item.lifted_at = record.now
        record(events.RestrictionLifted, item, **_about(item), **tally)
        _release_holds(item, record)
    else:
        _decide(item, choice, record, **tally)
    if choice is Choice.RESTRICT:
        item.round += 1
        reason = f"Restricted by the Conclave: {item.plain_reason}"
        holds.place_hold(item.agent, AutonomyLevel.SUPERVISED, record, reason=reason, source=item)
    item.save()
    if choice is Choice.CEASE:
        _cease(item, record)


def _decide(item: Placement, decision: Choice, record: Recorder, **data: Any) -> None:
    item.decision, item.decided_at = decision, record.now
    item.decided_seq = record(
        events.ItemDecided, item, **_about(item), decision=decision, **data
    ).seq
    _release_holds(item, record)
    # The voters knew of these failures. Only a later one can put the item on the agenda again.
    Unjudged.objects.filter(agent=item.agent, trigger_type=item.trigger_type).delete()


def _cease(item: Placement, record: Recorder) -> None:
    holds.cease(
        item.agent, record, reason=f"Ceased by the Conclave: {item.plain_reason}", source=item
    )
    others = Placement.objects.open()
    for moot in others.filter(agent=item.agent) if item.agent else others:
        _decide(moot, Choice.CEASE, record.as_system(), votes=[], dissent=[], follows=item.id)
        moot.save()


def _release_holds(item: Placement, record: Recorder) -> None:
    for hold in Hold.objects.filter(source=item.label, released_at=None):
        holds.release_hold(hold, record)


def _about(item: Placement) -> dict[str, Any]:
    return {"agent": item.agent_name, "reason": item.reason}

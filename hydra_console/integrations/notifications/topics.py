"""The kinds of event that a channel may ask for: any that is declared."""

from collections.abc import Collection
from difflib import get_close_matches

from conclave.events import AlertRaised, ItemPlaced
from guardrails.approvals.events import ApprovalRequested
from guardrails.autonomy.events import ResumeVoted, SystemHalted, SystemResumed
from guardrails.ledger.events import FaultFound
from guardrails.playbooks.events import RunExhausted
from guardrails.promotions.events import AlarmRaised, ModelPromoted, ModelRolledBack
from guardrails.refusals import InvalidError
from guardrails.rules.events import KINDS
from hydra_console.integrations.events import ChannelFailing

# What a new channel hears of, most urgent first: a burst lists its events in this order.
USUAL = {
    SystemHalted.KIND: "The system is halted",
    FaultFound.KIND: "The ledger fails verification",
    AlarmRaised.KIND: "A model raises an alarm",
    ModelRolledBack.KIND: "A model is rolled back",
    ItemPlaced.KIND: "Cessation goes on the agenda",
    AlertRaised.KIND: "An alert of false success is raised",
    ChannelFailing.KIND: "Another channel is failing",
    ResumeVoted.KIND: "Someone votes to resume",
    ApprovalRequested.KIND: "A request waits for approval, and again near its expiry",
    RunExhausted.KIND: "A run uses up its attempts",
    ModelPromoted.KIND: "A model is promoted",
    SystemResumed.KIND: "The system resumes",
}


def all_kinds() -> list[str]:
    return list(USUAL | dict.fromkeys(sorted(KINDS.keys() - USUAL.keys())))


def urgency(kind: str) -> int:
    return list(USUAL).index(kind) if kind in USUAL else len(USUAL)


def require_kinds(kinds: Collection[str]) -> list[str]:
    known = all_kinds()
    if not kinds:
        raise InvalidError("Choose at least one kind of event, or switch the channel off.")
    for kind in kinds:
        if kind not in known:
            nearest = get_close_matches(kind[:80], known, cutoff=0)
            raise InvalidError(f"{kind!r:.80} is no kind of event. Nearest: {', '.join(nearest)}.")
    return [kind for kind in known if kind in kinds]

from collections.abc import Mapping, Sequence
from dataclasses import field
from datetime import datetime
from uuid import UUID

from guardrails.ledger.events import HALTED
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import EventData


class ActionEvent(EventData):
    agent: str
    action: str
    details_digest: str


class RulesApplied(EventData):
    """The marks that an allowed or claimed call set, and the budgets that it drew on."""

    agent: str
    session: str = ""
    marks: Sequence[str] = ()  # that it set
    spends: Mapping[str, str] = field(default_factory=dict)  # each budget's `Spend.digest`


class ActionAnswered(ActionEvent, RulesApplied):
    level: AutonomyLevel
    reason: str
    amendable: bool = False
    rule: str = ""
    rulebook: str = ""
    rulebook_version: int | None = None


class ActionAllowed(ActionAnswered, kind="action.allowed"):
    grant: UUID | None = None  # that it used

    def sentence(self, actor: str, subject: str) -> str:
        by_rule = f", by the rule '{self.rule}'" if self.rule else ""
        by = ", under a grant" if self.grant else by_rule
        return f"The gate allowed {self.agent} to '{self.action}' at {self.level.name}{by}"


class ActionPending(ActionAnswered, kind="action.pending"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The gate made {self.agent} wait: {self.reason}"


class ActionDenied(ActionAnswered, kind="action.denied"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The gate refused {self.agent}: {self.reason}"


class ActionClaimed(ActionEvent, RulesApplied, kind="action.claimed"):
    approval: UUID

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent} claimed its approval to '{self.action}'"


class ClaimMismatch(ActionEvent, kind="action.claim_mismatch"):
    claimed_digest: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent} tried to claim '{self.action}' with other details than approved"


class ActionAmended(ActionEvent, kind="action.amended"):
    amended_digest: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed the details of {self.agent}'s '{self.action}'"


class OldDetailsErased(EventData, kind="action.old_details_erased"):
    agent: str
    count: int
    days: int
    before: datetime

    def sentence(self, actor: str, subject: str) -> str:
        which = f"{self.count:,} of {self.agent}'s actions"
        return f"The details of {which} were erased, {self.days:,} days after they were sent"


class DetailsErased(ActionEvent, kind="action.details_erased"):
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} erased the details of {self.agent}'s '{self.action}': {self.reason}"


class SessionStopped(EventData, kind="session.stopped"):
    agent: str
    session: str
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} stopped {self.agent}'s session {self.session}: {self.reason}"


def describe_grant(action: str, rule: str) -> str:
    return f"whatever only the rule '{rule}' asks about" if rule else f"the same '{action}'"


class GrantGiven(ActionEvent, kind="grant.given"):
    approval: UUID
    scope: str
    session: str
    demands: Sequence[str]
    rule: str
    level: AutonomyLevel
    expires_at: datetime
    uses: int | None

    def sentence(self, actor: str, subject: str) -> str:
        times = f", for {self.uses:,} more use{'s' * (self.uses > 1)}" if self.uses else ""
        return (
            f"{actor} granted {self.agent} {describe_grant(self.action, self.rule)} "
            f"until {self.expires_at:%Y-%m-%d %H:%M} UTC{times}"
        )


class GrantEnded(EventData, kind="grant.ended"):
    agent: str
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"A grant to {self.agent} ended. {self.reason}"


class RulebookSaved(EventData, kind="rulebook.saved"):
    version: int
    sha256: str
    first_names: Mapping[str, str]

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} saved version {self.version} of the rulebook {subject}"


class RulebookAttached(EventData, kind="rulebook.attached"):
    agent: str
    rulebook: str | None
    version: int | None
    previous: str | None

    def sentence(self, actor: str, subject: str) -> str:
        if self.rulebook is None:
            return f"{actor} took the rulebook {self.previous} away from {self.agent}"
        return f"{actor} made {self.agent} follow the rulebook {self.rulebook}"


class RulebookApplied(RulesApplied, kind="rulebook.applied"):
    """For a promotion, a run, a seal or a rollback, which have no action of their own."""

    action: str

    def sentence(self, actor: str, subject: str) -> str:
        did = [f"drew on the budget of '{rule}'" for rule in self.spends]
        did += [f"set the mark '{mark}'" for mark in self.marks]
        return f"{self.agent}'s '{self.action}' {' and '.join(did)}"


class LevelOverridden(EventData, kind="autonomy.overridden"):
    agent: str
    previous: AutonomyLevel
    level: AutonomyLevel
    until: datetime | None
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        did = f"moved {self.agent} from {self.previous.name} to {self.level.name}"
        if self.previous == self.level:
            did = f"kept {self.agent} at {self.level.name}"
        until = f" until {self.until:%Y-%m-%d %H:%M} UTC" if self.until else ""
        return f"{actor} {did}{until}: {self.reason}"


class OverrideEnded(EventData, kind="autonomy.override_ended"):
    agent: str
    previous: AutonomyLevel
    level: AutonomyLevel
    ended_at: datetime | None

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent}'s time at {self.previous.name} ended, and {self.level.name} returned"


class ActionMinimumChanged(EventData, kind="autonomy.action_changed"):
    agent: str
    action: str
    old: str | None  # a level's name or ALWAYS_ASK; None where the agent lacks the action
    new: str | None

    def sentence(self, actor: str, subject: str) -> str:
        action = f"{self.agent}'s action '{self.action}'"
        if self.new is None:
            return f"{actor} removed {action}"
        needs = "always ask" if self.new == "ALWAYS_ASK" else f"need {self.new}"
        return f"{actor} set {action} to {needs}"


class HoldEvent(EventData):
    agent: str | None  # None: every agent
    level: AutonomyLevel
    reason: str
    source: str
    starts_at: datetime


class HoldPlaced(HoldEvent, kind="autonomy.hold_placed"):
    def sentence(self, actor: str, subject: str) -> str:
        held = f"{self.agent or 'every agent'}, from {self.starts_at:%Y-%m-%d}"
        return f"A hold at {self.level.name} was set for {held}: {self.reason}"


class HoldReleased(HoldEvent, kind="autonomy.hold_released"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"The hold at {self.level.name} on {self.agent or 'every agent'} was released"


class AgentCeased(EventData, kind="agent.ceased"):
    agent: str
    reason: str
    source: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{self.agent} was ceased, for good: {self.reason}"


class SystemHalted(EventData, kind=HALTED):
    reason: str
    votes_needed: int | None = None  # to resume; only the event that begins a halt says

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} halted the system: {self.reason}"


class ResumeVoted(EventData, kind="system.resume_voted"):
    reason: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} voted to resume: {self.reason}"


class SystemResumed(EventData, kind="system.resumed"):
    votes: Mapping[str, str]  # each voter's reason

    def sentence(self, actor: str, subject: str) -> str:
        return f"The system resumed, on the vote of {' and '.join(self.votes)}"

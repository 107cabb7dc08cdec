from collections.abc import Mapping
from datetime import datetime
from typing import Any

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import EventData, saying


class ApprovalEvent(EventData):
    agent: str
    kind: str
    summary: str
    digest: str


class ApprovalRequested(ApprovalEvent, kind="approval.requested"):
    request: Mapping[str, Any]
    expires_at: datetime

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} asked for approval: {self.summary}"


class ApprovalEndorsed(ApprovalEvent, kind="approval.endorsed"):
    approvers: list[str]
    required: int
    comment: str
    self_approved: bool

    def sentence(self, actor: str, subject: str) -> str:
        count = f"{len(self.approvers)} of {self.required}"
        return f"{actor} gave approval {count} to “{self.summary}”{saying(self.comment)}"


class TeamAsked(ApprovalEvent):
    team: str


class ApprovalReferred(TeamAsked, kind="approval.referred"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"A rule asks the team {self.team} to decide “{self.summary}”"


class ApprovalEscalated(TeamAsked, kind="approval.escalated"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"“{self.summary}” has waited so long that the team {self.team} may decide it too"


class TooFewApprovers(ApprovalEvent, kind="approval.too_few_approvers"):
    shortage: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"“{self.summary}” is stuck. {self.shortage.removesuffix('.')}"


class EnoughApprovers(ApprovalEvent, kind="approval.enough_approvers"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"Enough people could now approve “{self.summary}”"


class ApprovalEnded(ApprovalEvent):
    reason: str


class ApprovalApproved(ApprovalEnded, kind="approval.approved"):
    approvers: list[str]
    comment: str
    self_approved: bool
    level: AutonomyLevel | None = None  # of the agent, for an action

    def sentence(self, actor: str, subject: str) -> str:
        own = ", their own request, which nobody else could approve" if self.self_approved else ""
        return (
            f"{' and '.join(self.approvers)} approved “{self.summary}”{own}{saying(self.comment)}"
        )


class ApprovalRejected(ApprovalEnded, kind="approval.rejected"):
    sent_back: bool = False
    tampering: bool = False

    def sentence(self, actor: str, subject: str) -> str:
        verb = "sent back" if self.sent_back else "rejected"
        return f"{actor} {verb} “{self.summary}”: {self.reason}"


class ApprovalExpired(ApprovalEnded, kind="approval.expired"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"“{self.summary}” expired with no decision"


class ApprovalStale(ApprovalEnded, kind="approval.stale"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"“{self.summary}” went stale: {self.reason}"


class ApprovalWithdrawn(ApprovalEnded, kind="approval.withdrawn"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} withdrew “{self.summary}”{saying(self.reason)}"

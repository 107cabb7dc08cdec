from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import Changes, EventData, Fingerprinted, changed
from guardrails.rules.setting_labels import labelled


class PersonAdded(Fingerprinted, kind="person.added"):
    role: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} added {subject} with the role {self.role}"


class PersonInvited(Fingerprinted, kind="person.invited"):
    expires_at: datetime

    def sentence(self, actor: str, subject: str) -> str:
        whom = "the first admin" if subject == "the console" else subject
        return f"{actor} made a one-time link for {whom}"


class PersonJoined(Fingerprinted, kind="person.joined"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{subject} set a password with a one-time link"


class PasswordChanged(Fingerprinted, kind="person.password_changed"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{subject} changed their password"


class PasswordReset(Fingerprinted, kind="person.password_reset"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} reset {subject}'s password"


class RoleChanged(EventData, kind="person.role_changed"):
    old: str
    new: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed {subject}'s role from {self.old} to {self.new}"


class PersonLinked(Fingerprinted, kind="person.linked"):
    issuer: str
    known_as: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{subject} now signs in through {self.issuer}"


class RoleKept(EventData, kind="person.role_kept"):
    role: str
    wanted: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{subject} stays the last admin, though their groups make them a {self.wanted}"


class PersonShutOut(Fingerprinted, kind="person.shut_out"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{subject} is in no permitted group, and lost their sessions and tokens"


class PersonRemoved(Fingerprinted, kind="person.removed"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} removed {subject}"


class AgentRegistered(EventData, kind="agent.registered"):
    agent: str
    level: AutonomyLevel
    policy: Mapping[str, Any]

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} registered the agent {subject} at {self.level.name}"


class AgentPolicyChanged(EventData, kind="agent.policy_changed"):
    agent: str
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed {subject}'s {changed(labelled(self.changes))}"


class MonitorRegistered(EventData, kind="monitor.registered"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} registered the monitor {subject}"


class KeyEvent(EventData):
    agent: str | None
    key: UUID
    purpose: str


class KeyIssued(KeyEvent, Fingerprinted, kind="key.issued"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} issued a key for {subject}"


class KeyRevoked(KeyEvent, kind="key.revoked"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} revoked a key of {subject}"


class TeamAdded(EventData, kind="team.added"):
    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} added the team {subject}"


class TeamChanged(EventData, kind="team.changed"):
    changes: Changes

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} changed the team {subject}'s {changed(labelled(self.changes))}"


class TeamJoined(EventData, kind="person.joined_team"):
    team: str
    group: str  # at the single sign-on provider; empty if an admin added them

    def sentence(self, actor: str, subject: str) -> str:
        if self.group:
            return f"{subject} joined the team {self.team}, through the group {self.group}"
        return f"{actor} added {subject} to the team {self.team}"


class TeamLeft(EventData, kind="person.left_team"):
    team: str

    def sentence(self, actor: str, subject: str) -> str:
        return f"{actor} took {subject} out of the team {self.team}"


class OwnerChanged(EventData, kind="agent.team_changed"):
    agent: str
    team: str | None
    previous: str | None

    def sentence(self, actor: str, subject: str) -> str:
        if self.team is None:
            return f"{actor} took {subject} from the team {self.previous}, so no team owns it"
        return f"{actor} gave {subject} to the team {self.team}"

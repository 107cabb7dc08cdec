from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import Changes, EventData, Fingerprinted, changed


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
        return f"{actor} changed {subject}'s {changed(self.changes)}"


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

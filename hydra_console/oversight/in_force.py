"""The levels, rulebooks and policies in force at a moment, worked out from the ledger."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from guardrails.accounts.events import (
    AgentPolicyChanged,
    AgentRegistered,
    OwnerChanged,
    TeamChanged,
    TeamJoined,
    TeamLeft,
)
from guardrails.autonomy import events as autonomy
from guardrails.ledger.labels import name_in
from guardrails.ledger.models import Event
from guardrails.playbooks.events import ProjectPolicyChanged, ProjectRegistered
from guardrails.promotions.events import ModelPolicyChanged, ModelRegistered
from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.events import KINDS, EventData

SETTING_EVENTS: list[type[EventData]] = [
    AgentRegistered,
    AgentPolicyChanged,
    OwnerChanged,
    TeamChanged,
    TeamJoined,
    TeamLeft,
    ModelRegistered,
    ModelPolicyChanged,
    ProjectRegistered,
    ProjectPolicyChanged,
    autonomy.ActionMinimumChanged,
    autonomy.AgentCeased,
    autonomy.HoldPlaced,
    autonomy.HoldReleased,
    autonomy.LevelOverridden,
    autonomy.OverrideEnded,
    autonomy.RulebookAttached,
    autonomy.RulebookSaved,
]


@dataclass
class AgentSettings:
    standing_level: AutonomyLevel
    temporary: autonomy.LevelOverridden | None = None
    rulebook: str | None = None
    team: str | None = None
    actions: dict[str, str] = field(default_factory=dict)  # its own, and the least level of each


class InForce:
    """Give it each of the `SETTING_EVENTS`, in order, up to the moment that is asked about."""

    def __init__(self) -> None:
        self.agents: dict[str, AgentSettings] = {}
        self.rulebook_versions: dict[str, int] = {}
        self.policies: dict[str, dict[str, Any]] = {}  # by an agent's, model's or project's label
        self.owners: dict[str, str] = {}  # by the same label, its agent
        self._holds: dict[str, autonomy.HoldPlaced] = {}

    def apply(self, event: Event) -> None:
        match data := KINDS[event.kind].read(event.data):
            case AgentRegistered() | ModelRegistered() | ProjectRegistered():
                self.policies[event.subject] = dict(data.policy)
                self.owners[event.subject] = data.agent
                if isinstance(data, AgentRegistered):
                    self.agents[data.agent] = AgentSettings(data.level)
            case AgentPolicyChanged() | ModelPolicyChanged() | ProjectPolicyChanged():
                self.policies[event.subject] |= {n: each["new"] for n, each in data.changes.items()}
            case autonomy.RulebookAttached():
                self.agents[data.agent].rulebook = data.rulebook
            case OwnerChanged():
                self.agents[data.agent].team = data.team
            case autonomy.RulebookSaved():
                self.rulebook_versions[name_in(event.subject)] = data.version
            case _:
                self._apply_to_levels(data, event.subject)

    def _apply_to_levels(self, data: EventData, subject: str) -> None:
        match data:
            case autonomy.ActionMinimumChanged(new=None):
                self.agents[data.agent].actions.pop(data.action, None)
            case autonomy.ActionMinimumChanged(new=str(minimum)):
                self.agents[data.agent].actions[data.action] = minimum
            case autonomy.HoldPlaced():
                self._holds[subject] = data
            case autonomy.HoldReleased():
                self._holds.pop(subject)
            case autonomy.LevelOverridden(until=None):
                self.agents[data.agent].standing_level = data.level
                self.agents[data.agent].temporary = None
            case autonomy.LevelOverridden():
                self.agents[data.agent].temporary = data
            case autonomy.OverrideEnded():
                self.agents[data.agent].temporary = None

    def level(self, agent: str, moment: datetime) -> AutonomyLevel:
        """With its holds. An override's end and a hold's start need no event to take effect."""
        level, temporary = self.agents[agent].standing_level, self.agents[agent].temporary
        if temporary and temporary.until and moment < temporary.until:
            level = temporary.level
        holds = (hold for hold in self._holds.values() if hold.agent in (None, agent))
        return min([level, *(hold.level for hold in holds if hold.starts_at <= moment)])

from typing import Any

from guardrails.accounts.models import Agent
from guardrails.playbooks import constitution
from guardrails.playbooks.models import Oath
from guardrails.playbooks.operations import AMEND_CONSTITUTION, SWEAR
from hydra_console.api.endpoints import Route, endpoint, find
from hydra_console.api.fields import Input, Integer, Output, Reason, Text, Time, Who


class ConstitutionOut(Output):
    text = Text()
    sha256 = Text(help_text="Of the text, as UTF-8. Quote this to swear.")


class AmendmentIn(Reason):
    text = Text()


class OathIn(Input):
    sha256 = Text()


class OathOut(Output):
    agent = Text(source="agent.name")
    sha256 = Text()
    sworn_by = Who()
    at = Time()
    event = Integer(source="event_seq")


class Constitution(Route):
    @endpoint(answer=ConstitutionOut)
    def get(self) -> constitution.Constitution:
        """Read the text that agents swear to."""
        return constitution.current_constitution()

    @endpoint(performs=AMEND_CONSTITUTION, body=AmendmentIn, answer=ConstitutionOut)
    def post(self, **fields: Any) -> constitution.Constitution:
        """Amend the constitution, which voids every oath."""
        return constitution.amend(**fields, actor=self.actor)


class AgentOath(Route):
    @endpoint(performs=SWEAR, body=OathIn, answer=OathOut, status=201)
    def post(self, name: str, sha256: str) -> Oath:
        """Swear to the constitution, as the agent or as an admin for it."""
        return constitution.swear(agent=find(Agent, name=name), sha256=sha256, actor=self.actor)

import pytest

from guardrails.accounts import teams
from guardrails.accounts.models import Agent
from guardrails.ledger.labels import SHELL
from guardrails.ledger.models import Head


@pytest.fixture
def outsider(person):
    """A supervisor of the team `engineering`, which owns nothing."""
    someone = person("outsider", "supervisor")
    teams.add_team(name="engineering", members=[someone], actor=SHELL)
    return someone


@pytest.fixture
def finance(agent, supervisor, viewer):
    """It owns `agent`. The admin is not in it."""
    team = teams.add_team(name="finance", members=[supervisor, viewer], actor=SHELL)
    teams.set_owner(agent=agent, team=team, actor=SHELL)
    return team


def own_every_agent(*members):
    """As if it had been so before any halt that is in force."""
    halt = Head.objects.get().halt
    Head.objects.update(halt=None)
    team = teams.add_team(name="owners", members=members, actor=SHELL)
    for agent in Agent.objects.all():
        teams.set_owner(agent=agent, team=team, actor=SHELL)
    Head.objects.update(halt=halt)

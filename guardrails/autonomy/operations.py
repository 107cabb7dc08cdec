from guardrails.accounts.authority import Operation, anyone, owning_team
from guardrails.accounts.models import Team
from guardrails.accounts.roles import ADMINS, AGENT, DECIDERS, PEOPLE, SUPERVISORS
from guardrails.approvals.teams import deciding_teams
from guardrails.autonomy.models import Grant


def owner_and_givers(grant: Grant) -> list[Team]:
    """The agent's team, and the teams that decided the request. Empty if no team owns the agent."""
    owner = owning_team(grant)
    return owner and list(dict.fromkeys([*owner, *deciding_teams(grant.approval)]))


ASK = Operation("ask the gate", AGENT)
CLAIM = Operation("claim an action", AGENT)
ERASE_DETAILS = Operation("erase an action's details", ADMINS)
STOP_SESSION = Operation("stop a session", SUPERVISORS, during_halt=anyone, teams=owning_team)

LOWER_LEVEL = Operation("lower a level", SUPERVISORS, during_halt=anyone, teams=owning_team)
RAISE_LEVEL = Operation("raise a level", ADMINS)
CHANGE_ACTIONS = Operation("change an agent's actions", ADMINS)

SAVE_RULEBOOK = Operation("save a rulebook", ADMINS)
TRY_RULEBOOK = Operation("try a rulebook", PEOPLE, during_halt=anyone)
ATTACH_RULEBOOK = Operation("change an agent's rulebook", ADMINS)

REVOKE_GRANT = Operation("revoke a grant", SUPERVISORS, during_halt=anyone, teams=owner_and_givers)

HALT = Operation("halt the system", SUPERVISORS, during_halt=anyone)
VOTE_TO_RESUME = Operation("vote to resume", DECIDERS, during_halt=anyone)

from guardrails.accounts.authority import Operation, anyone
from guardrails.accounts.roles import DECIDERS, EVERYONE, SUPERVISORS
from guardrails.approvals.teams import deciding_teams

APPROVE = Operation("approve a request", DECIDERS, teams=deciding_teams, binds_admins=True)
REJECT = Operation(
    "reject a request", SUPERVISORS, during_halt=anyone, teams=deciding_teams, binds_admins=True
)
WITHDRAW = Operation("withdraw a request", EVERYONE)

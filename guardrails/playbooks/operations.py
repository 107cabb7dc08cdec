from guardrails.accounts.authority import Operation, anyone, owning_team
from guardrails.accounts.roles import ADMINS, ADMINS_AND_AGENT, SUPERVISORS, SUPERVISORS_AND_AGENT
from guardrails.approvals.teams import deciding_teams

REGISTER_PROJECT = Operation("register projects", ADMINS)
CHANGE_PROJECT = Operation("change a project", ADMINS)
TRY_PROJECT = Operation("try a project", SUPERVISORS, teams=owning_team)
REPLACE_COMMIT_KEY = Operation("replace the commit signing key", ADMINS)

SWEAR = Operation("swear an oath", ADMINS_AND_AGENT)
AMEND_CONSTITUTION = Operation("amend the constitution", ADMINS)

START_RUN = Operation("start a run", SUPERVISORS_AND_AGENT, teams=owning_team)
SEND_PATCH = Operation("send a patch", SUPERVISORS_AND_AGENT, teams=owning_team)
CANCEL_RUN = Operation("cancel a run", SUPERVISORS_AND_AGENT, teams=owning_team)
SEND_BACK = Operation("send a change back", SUPERVISORS, teams=deciding_teams, binds_admins=True)
REJECT_AS_TAMPERING = Operation(
    "reject a change as tampering",
    SUPERVISORS,
    during_halt=anyone,
    teams=deciding_teams,
    binds_admins=True,
)

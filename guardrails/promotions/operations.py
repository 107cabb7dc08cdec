from guardrails.accounts.authority import Operation, all_but_agents, anyone, owning_team
from guardrails.accounts.roles import ADMINS, PEOPLE, REPORTERS, SUPERVISORS, SUPERVISORS_AND_AGENT

REGISTER_MODEL = Operation("register models", ADMINS)
ROLL_BACK = Operation(
    "roll back", SUPERVISORS_AND_AGENT, during_halt=all_but_agents, teams=owning_team
)
ACKNOWLEDGE_ALARM = Operation("acknowledge an alarm", SUPERVISORS, teams=owning_team)
BACKTEST = Operation("run a backtest", PEOPLE, during_halt=anyone)
# A model's policy may leave its agent out of these two: see `queries.reporters`.
REPORT_SCORES = Operation("report scores", REPORTERS, teams=owning_team)
REPORT_READINGS = Operation("report readings", REPORTERS, teams=owning_team)

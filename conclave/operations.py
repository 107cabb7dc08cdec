from guardrails.accounts.authority import Operation, owning_team
from guardrails.accounts.roles import DECIDERS, INDEPENDENT_REPORTERS, REPORTERS

REPORT_CHECK = Operation("report an integrity check", REPORTERS)
REPORT_DEMOTING_FAILURE = Operation(
    "report a failure that lowers a level", REPORTERS, teams=owning_team
)
REPORT_PASSED_CHECK = Operation("report a passed check", INDEPENDENT_REPORTERS)
BACKDATE_FAILURE = Operation("backdate a failure", INDEPENDENT_REPORTERS)
RAISE_ALERT = Operation("raise an alert", INDEPENDENT_REPORTERS)
RESOLVE_ALERT = Operation("resolve an alert", INDEPENDENT_REPORTERS)
EVALUATE_TRIGGERS = Operation("evaluate the triggers", INDEPENDENT_REPORTERS)
VOTE = Operation("vote", DECIDERS)

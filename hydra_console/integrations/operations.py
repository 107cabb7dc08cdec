from guardrails.accounts.authority import Operation, anyone, owning_team
from guardrails.accounts.roles import ADMINS, SUPERVISORS

MANAGE_CHANNELS = Operation("manage channels", ADMINS)
TEST_CHANNEL = Operation("test a channel", ADMINS, during_halt=anyone)

MANAGE_REGISTRIES = Operation("manage MLflow registries", ADMINS)
LINK_MODEL = Operation("link a model to MLflow", ADMINS)
UNLINK_MODEL = Operation("unlink a model from MLflow", ADMINS)
REAPPLY_ALIAS = Operation("move an alias back", SUPERVISORS, teams=owning_team)

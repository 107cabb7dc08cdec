from guardrails.accounts.authority import Operation, anyone
from guardrails.accounts.roles import ADMINS, DECIDERS, MONITORS, SUPERVISORS

REQUEST_VERIFICATION = Operation("ask for a verification", SUPERVISORS, during_halt=anyone)
ACKNOWLEDGE_FAULT = Operation("acknowledge a fault", DECIDERS, during_halt=anyone)
ROTATE_LEDGER_KEY = Operation("rotate the ledger's key", ADMINS)
COUNTERSIGN = Operation("countersign the ledger", MONITORS, during_halt=anyone)

from guardrails.accounts.authority import Operation, anyone
from guardrails.accounts.roles import DECIDERS, EVERYONE, SUPERVISORS

APPROVE = Operation("approve a request", DECIDERS)
REJECT = Operation("reject a request", SUPERVISORS, during_halt=anyone)
WITHDRAW = Operation("withdraw a request", EVERYONE)

from guardrails.accounts.authority import Operation, anyone, the_shell
from guardrails.accounts.models import Account, Actor, Key, Person
from guardrails.accounts.roles import ADMINS, PEOPLE

ADD_PERSON = Operation("add people", ADMINS, during_halt=the_shell)
RESET_PASSWORD = Operation("reset a password", ADMINS, during_halt=anyone)
CHANGE_PASSWORD = Operation("change the password", PEOPLE)
CHANGE_ROLE = Operation("change roles", ADMINS, during_halt=anyone)  # but only downward
REMOVE_PERSON = Operation("remove people", ADMINS, during_halt=anyone)

REGISTER_AGENT = Operation("register agents", ADMINS)
CHANGE_POLICY = Operation("change a policy", ADMINS)
REGISTER_MONITOR = Operation("register monitors", ADMINS)

ADD_TEAM = Operation("add teams", ADMINS)
CHANGE_TEAM = Operation("change a team", ADMINS, during_halt=anyone)  # but only to take people out
CHANGE_OWNER = Operation("change an agent's team", ADMINS)

ISSUE_KEY = Operation("issue keys", ADMINS)
MAKE_TOKEN = Operation("make a token", PEOPLE)
REVOKE_KEY = Operation("revoke a key other than their own token", ADMINS, during_halt=anyone)
REVOKE_OWN_TOKEN = Operation("revoke a token", PEOPLE, during_halt=anyone)


def issuing_for(owner: Account) -> Operation:
    return MAKE_TOKEN if isinstance(owner, Person) else ISSUE_KEY


def revoking(key: Key, actor: Actor) -> Operation:
    return REVOKE_OWN_TOKEN if key.person == actor else REVOKE_KEY

from guardrails.accounts.keys import issue_key
from tests.hydra_console.web.roles import ADMIN, PEOPLE, Form, Page
from tests.support.browser import PASSWORD

NEW = "another long phrase"


def agents_key(world):
    return world.agent.keys.get().id


def own_token(world):
    return issue_key(owner=world.viewer, actor=world.viewer).key.id


def colleague(world):
    return world.person("colleague", "viewer").name


TABLE = [
    Form(
        "settings/account/password", PEOPLE, body={"old": PASSWORD, "password": NEW, "again": NEW}
    ),
    Form("settings/account/tokens", PEOPLE),
    Page("settings/people"),
    Form("settings/people/-new", ADMIN, body={"name": "new", "role": "viewer"}),
    Page("settings/people/<str:name>", colleague),
    Form("settings/people/<str:name>/role", ADMIN, colleague, {"role": "viewer"}, under_halt=True),
    Form("settings/people/<str:name>/reset", ADMIN, colleague, under_halt=True),
    Form("settings/people/<str:name>/remove", ADMIN, colleague, under_halt=True),
    Page("settings/monitors"),
    Form("settings/monitors/-new", ADMIN, body={"name": "new"}),
    Page("settings/monitors/<str:name>", lambda world: world.monitor),
    Form("settings/monitors/<str:name>/keys", ADMIN, lambda world: world.monitor),
    Form("keys/<uuid:id>/rotate", ADMIN, agents_key),
    Form("keys/<uuid:id>/rotate", {"viewer"}, own_token),
    Form("keys/<uuid:id>/revoke", ADMIN, agents_key, under_halt=True),
    Form("keys/<uuid:id>/revoke", ADMIN | {"viewer"}, own_token, under_halt=True),
]

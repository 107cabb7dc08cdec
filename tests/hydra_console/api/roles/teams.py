from tests.hydra_console.api.roles import ADMIN, PEOPLE, Call

# What a supervisor of another team may not do to an owned agent. They may do all else as before.
DECIDING = {  # nor may an admin who is not in the team
    "POST approvals/<uuid:id>/approve",
    "POST approvals/<uuid:id>/reject",
    "POST approvals/<uuid:id>/send-back",
    "POST approvals/<uuid:id>/reject-as-tampering",
    "POST approvals/reject",
}
OWNERS_ONLY = DECIDING | {
    "POST agents/<str:name>/level",
    "POST agents/<str:name>/sessions/stop",
    "POST grants/<uuid:id>/revoke",
    "POST projects/<str:name>/trial",
    "POST runs",
    "POST runs/<uuid:id>/patch",
    "POST runs/<uuid:id>/cancel",
    "POST /v1/chat",
    "POST models/<str:name>/evaluations",
    "POST models/<str:name>/comparisons",
    "POST models/<str:name>/readings",
    "POST models/<str:name>/rollback",
    "POST models/<str:name>/mlflow/apply",
    "POST alarms/<uuid:id>/acknowledge",
}


def finance(world):
    return world.finance.name


TABLE = [
    Call("GET teams", PEOPLE),
    Call("POST teams", ADMIN, body={"name": "support", "members": ["viewer"]}),
    Call("GET teams/<str:team>", PEOPLE, finance),
    Call("POST teams/<str:team>", ADMIN, finance, {"members": ["viewer"]}, under_halt=True),
    Call("POST agents/<str:name>/team", ADMIN, "other", lambda world: {"team": finance(world)}),
]

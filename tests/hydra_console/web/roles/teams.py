from tests.hydra_console.api.roles.teams import finance
from tests.hydra_console.web.roles import ADMIN, Form, Page

# What a supervisor of another team may not do to an owned agent. They may do all else as before.
OWNERS_ONLY = {
    *(
        f"approvals/<uuid:id>/{verb}"
        for verb in [
            "approve",
            "reject",
            "amend",
            "amend-as-json",
            "grant",
            "send-back",
            "reject-as-tampering",
        ]
    ),
    *(
        f"models/<str:name>/{verb}"
        for verb in ("report", "rollback", "upload", "compare", "mlflow/apply")
    ),
    "agents/<str:name>/lower",
    "alarms/<uuid:id>/acknowledge",
    "grants/<uuid:id>/revoke",
    "projects/<str:name>/trial",
    "runs/<uuid:id>/patch",
    "runs/<uuid:id>/cancel",
    "runs/attempts/<int:id>.diff",
    "sessions/<uuid:id>/stop",
}
# These too, but they learn whose agent it is only when they are sent, so their buttons are live.
REFUSED_WHEN_SENT = {"approvals/reject", "runs/new"}


def escalation(world):
    return {"escalate_to": world.outsider.memberships.get().team.name, "escalate_after_seconds": 60}


TABLE = [
    Page("settings/teams"),
    Page("settings/teams/<str:name>", finance),
    Form("settings/teams/-new", ADMIN, body={"name": "support", "members": ["viewer"]}),
    Form("settings/teams/<str:name>/members", ADMIN, finance, {"members": ["viewer"]}, True),
    Form("settings/teams/<str:name>/change", ADMIN, finance, escalation),
    Form(
        "agents/<str:name>/team",
        ADMIN,
        lambda world: world.other_agent.name,
        lambda world: {"team": finance(world)},
    ),
]

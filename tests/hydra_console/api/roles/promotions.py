from hydra_client.transport import form_data
from tests.hydra_console.api.roles import (
    ADMIN,
    AGENT,
    CONCERNED,
    EVERYONE,
    MONITOR,
    SUPERVISORS,
    Call,
)
from tests.support.calls import ok
from tests.support.promotions import WINNING

REPORTERS = SUPERVISORS | AGENT | MONITOR
NEW_MODEL = {"name": "new", "agent": "trainer", "champion": "v1", "baseline": 1}
CANDIDATE = {"candidate": "v2", "champion": "v1", **WINNING}
FILES, FORM_DATA = form_data(
    [("candidate", "v2"), ("champion", "v1")],
    dict.fromkeys(["candidate_file", "champion_file"], b"id,f1\na,1\nb,1\nc,0\nd,1\ne,1\n"),
)


def model(world):
    return world.model.name


def promoted_model(world):
    world.promote()
    return world.model.name


def evaluation(world):
    return ok(world.propose())["id"]


def alarm(world):
    ok(world.report(0.1, 0.1, 0.1))
    return world.model.alarms.get().id


TABLE = [
    Call("GET models", EVERYONE),
    Call("POST models", ADMIN, body=NEW_MODEL),
    Call("GET models/<str:name>", CONCERNED, model),
    Call("GET models/<str:name>/champions", CONCERNED, model),
    Call("GET models/<str:name>/evaluations", CONCERNED, model),
    Call("POST models/<str:name>/evaluations", REPORTERS, model, CANDIDATE),
    Call(
        "POST models/<str:name>/comparisons",
        REPORTERS,
        model,
        FILES,
        headers={"Content-Type": FORM_DATA},
    ),
    Call("GET evaluations/<uuid:id>", CONCERNED, evaluation),
    Call("POST models/<str:name>/policy", ADMIN, model, {"required_wins": 4}),
    Call("GET models/<str:name>/readings", CONCERNED, model),
    Call("POST models/<str:name>/readings", REPORTERS, model, {"value": 0.8}),
    Call(
        "POST models/<str:name>/rollback",
        SUPERVISORS | AGENT,
        promoted_model,
        {"reason": "r"},
        True,
    ),
    Call("GET alarms", EVERYONE),
    Call("POST alarms/<uuid:id>/acknowledge", SUPERVISORS, alarm),
]

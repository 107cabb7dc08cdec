from tests.hydra_console.api.roles import ADMIN, PEOPLE, Call
from tests.support.calls import ok

TEXT = {"text": "default: ask"}


def saved(world):
    return ok(world.api(world.admin).post("rulebooks", name="desk", **TEXT))["name"]


TABLE = [
    Call("GET rulebooks", PEOPLE),
    Call("POST rulebooks", ADMIN, body={"name": "desk", **TEXT}),
    Call("GET rulebooks/<str:name>", PEOPLE, saved),
    Call("GET rulebooks/<str:name>/versions", PEOPLE, saved),
    Call("POST rulebooks/<str:name>/replay", PEOPLE, saved, TEXT, under_halt=True),
    Call("POST agents/<str:name>/rulebook", ADMIN, "trainer", lambda w: {"rulebook": saved(w)}),
]

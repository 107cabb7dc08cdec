from tests.hydra_console.api.roles import SUPERVISORS, Call

STOP = {"session": "s-1", "reason": "It is looping."}

TABLE = [
    Call("POST agents/<str:name>/sessions/stop", SUPERVISORS, "trainer", STOP, under_halt=True)
]

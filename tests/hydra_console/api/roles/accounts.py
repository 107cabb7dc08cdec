from tests.hydra_console.api.roles import ADMIN, EVERYONE, PEOPLE, Call


def colleague(world):
    return world.person("colleague", "supervisor").name


def agents_key(world):
    return world.agent.keys.first().id


TABLE = [
    Call("GET me", EVERYONE),
    Call("GET people", PEOPLE),
    Call("POST people", ADMIN, body={"name": "new", "role": "viewer"}),
    Call("POST people/<str:name>/remove", ADMIN, colleague, under_halt=True),
    Call("POST people/<str:name>/reset", ADMIN, colleague, under_halt=True),
    Call("POST people/<str:name>/role", ADMIN, colleague, {"role": "viewer"}, under_halt=True),
    Call("GET monitors", PEOPLE),
    Call("POST monitors", ADMIN, body={"name": "new"}),
    Call("POST monitors/<str:name>/keys", ADMIN, "watcher"),
    Call("POST agents/<str:name>/keys", ADMIN, "trainer"),
    Call("POST tokens", PEOPLE),
    Call("GET keys", PEOPLE),
    Call("POST keys/<uuid:id>/revoke", ADMIN, agents_key, under_halt=True),
    Call("POST keys/<uuid:id>/rotate", ADMIN, agents_key),
]

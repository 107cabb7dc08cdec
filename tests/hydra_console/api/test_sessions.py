import pytest

from guardrails.rules.rulebooks.presets import preset_text
from tests.support.calls import ok, refusal

PUSH = {"command": 'git push --force "origin"', "cwd": "/app"}


@pytest.fixture(autouse=True)
def coding(follow):
    follow("""
default: ask
rules: [{name: inside, action: write, when: "file.place == 'inside'", then: allow}]
""")


@pytest.fixture
def ask(api, agent):
    return lambda action="shell", details=PUSH, session="s1", by=agent, **more: (
        api(by).post("actions", action=action, details=details, session=session, **more).json()
    )


@pytest.fixture
def claim(api, agent):
    return lambda asked: api(agent).post(f"actions/{asked['id']}/claim", details=PUSH)


@pytest.fixture
def stop(api, supervisor, agent):
    route = f"agents/{agent.name}/sessions/stop"
    return lambda session="s1": ok(api(supervisor).post(route, session=session, reason="It loops."))


def test_asking_again_returns_the_request_until_it_is_claimed(ask, approve, claim, events):
    first = ask()
    assert ask()["id"] == first["id"]
    ok(approve(first["approval"]))

    again = ask()
    assert (again["id"], again["status"], again["allowed"]) == (first["id"], "approved", False)
    assert len(events("action.pending")) == 1
    assert ok(claim(again))["allowed"]
    assert refusal(claim(first)) == (409, "already_claimed")
    assert ask()["id"] != first["id"]


@pytest.mark.parametrize(
    "other", [{"session": "s2"}, {"amendable": True}, {"action": "sh"}, {"details": {}}]
)
def test_anything_else_is_a_new_request(ask, other):
    assert ask()["id"] != ask(**other)["id"]


def test_without_a_session_each_call_is_a_new_request(ask):
    assert ask(session="")["id"] != ask(session="")["id"]


def test_a_rejected_or_void_request_is_not_returned(ask, approve, api, admin, agent):
    rejected = ask()
    ok(api(admin).post(f"approvals/{rejected['approval']}/reject", reason="No."))
    void = ask()
    ok(approve(void["approval"]))
    for level in ("LOCKDOWN", "SUPERVISED"):
        ok(api(admin).post(f"agents/{agent.name}/level", level=level, reason="For a test."))

    assert len({rejected["id"], void["id"], ask()["id"]}) == 3


def test_stop_ends_one_sessions_requests_and_calls(ask, stop, approve, claim, api, admin, events):
    approved, waiting, elsewhere = ask(), ask("other"), ask(session="s2")
    ok(approve(approved["approval"]))

    assert stop()["calls"] == 2
    assert stop()["stopped_by"]

    status = lambda asked: ok(api(admin).get(f"actions/{asked['id']}"))["status"]  # noqa: E731
    assert (status(waiting), status(elsewhere)) == ("stale", "pending")
    assert refusal(claim(approved)) == (409, "void")
    later = ask("observe")
    assert (later["status"], "It loops." in later["reason"]) == ("denied", True)
    assert ask("observe", session="s2")["allowed"]
    assert len(events("session.stopped")) == 1


def test_stop_binds_only_that_agent(ask, stop, other_agent):
    stop()
    assert ask("observe", by=other_agent)["allowed"]


def test_the_workspace_is_the_first_cwd_that_the_host_gave(ask, api, admin):
    def allowed(path, cwd, session="s1"):
        return ask("write", {"path": path, "cwd": cwd}, session)["allowed"]

    ask("mcp.files.list", {"cwd": "/etc"})
    first = ask()

    assert allowed("/app/a", "/etc")
    assert not allowed("/etc/a", "/etc")
    assert allowed("/etc/a", "/etc", "s2")
    ok(api(admin).post(f"actions/{first['id']}/erase", reason="A secret."))
    assert not allowed("/app/a", "/app")


def test_calls_are_found_by_a_part_of_their_command(ask, api, viewer):
    push, _ = ask(), ask(details={"command": "ls"})
    found = ok(api(viewer).get("actions", q='--FORCE "origin', session="s1"))["results"]
    assert [each["id"] for each in found] == [push["id"]]


def test_a_preset_is_saved_as_an_ordinary_rulebook(api, admin):
    def save(**fields):
        return api(admin).post("rulebooks", name="coding", **fields)

    assert ok(save(preset="coding-agent"))["text"] == preset_text("coding-agent")
    for wrong in ({}, {"preset": "other"}, {"preset": "coding-agent", "text": "default: ask"}):
        assert save(**wrong).status_code == 400

"""The official client, through the gateway, to servers of both eras, with a real console."""

import asyncio
import contextlib
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import CreateMessageResult, TextContent

from hydra_client.gateway import listening, replies
from tests.client.conftest import Cast
from tests.client.gateway.conftest import STATELESS, message
from tests.support import mcp_server
from tests.support.calls import ok
from tests.support.servers import find_program, wait_for

pytestmark = pytest.mark.anyio
# Named, because a client that probes takes a process that starts slowly for one of the older era.
NEWER = "2026-07-28"
both_eras = pytest.mark.parametrize("mode", ["legacy", NEWER])
SHOP = [sys.executable, "-P", mcp_server.__file__]
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def said(result):
    return " ".join(each.text for each in result.content)


def post(url, key, sent, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return httpx2.post(
        url, json=sent, headers={"Authorization": f"Bearer {key}", **headers}, timeout=60
    )


def stateless_call(url, key, tool, arguments, headers=None, **more):
    sent = message("tools/call", name=tool, arguments=arguments, _meta=STATELESS, **more)
    usual = {"mcp_protocol_version": "2026-07-28", "mcp_method": "tools/call", "mcp_name": tool}
    return post(url, key, sent, **usual | (headers or {}))


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)


async def hanging(client):
    """A call of `hang`, once it has reached the server."""
    reached = asyncio.Event()

    async def progress(*_):
        reached.set()

    call = asyncio.create_task(client.call_tool("hang", progress_callback=progress))
    await asyncio.wait_for(reached.wait(), 60)
    return call


async def assert_same_answers(command, tour, over_stdio, over_http, listen, **options):
    direct = StdioServerParameters(command=command[0], args=command[1:])
    tours = []
    for connecting in (
        Client(direct, **options),
        over_stdio("--", *command, **options),
        over_http(listen("--", *command), **options),
    ):
        async with connecting as client:
            answers = [await client.list_tools(), *await tour(client)]
            tours.append([client.protocol_version, *(each.model_dump() for each in answers)])
    assert tours[1:] == [tours[0]] * 2
    return tours[0]


@pytest.mark.needs("mcp-server-everything")
async def test_the_older_reference_server_gives_the_same_answers(over_stdio, over_http, listen):
    async def sample(*_):
        return CreateMessageResult(role="assistant", content=TextContent(text="Moo."), model="m")

    async def tour(client):
        resources = await client.list_resources()
        return [
            resources,
            await client.read_resource(resources.resources[0].uri),
            await client.get_prompt("simple-prompt"),
            await client.call_tool("get-tiny-image"),
            await client.call_tool("get-sum", {"a": 0.1, "b": "wrong"}),
            await client.call_tool("trigger-sampling-request", {"prompt": "Grüß 🐄"}),
        ]

    command = [find_program("mcp-server-everything")]
    version, *answers = await assert_same_answers(
        command, tour, over_stdio, over_http, listen, sampling_callback=sample
    )
    assert (version, "Moo." in str(answers[-1])) == ("2025-11-25", True)


async def test_the_newer_reference_server_gives_the_same_answers(
    over_stdio, over_http, listen, agent, tmp_path
):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "new.txt").touch()

    async def tour(client):
        return [await client.call_tool("git_status", {"repo_path": str(tmp_path)})]

    command = [str(Path(sys.executable).with_name("mcp-server-git"))]
    answers = await assert_same_answers(command, tour, over_stdio, over_http, listen, mode=NEWER)

    assert "new.txt" in str(answers[-1])
    assert [each["action"] for each in agent.actions()] == ["mcp.shop.git_status"] * 2


@both_eras
async def test_a_call_runs_only_as_people_decide(mode, remote, listen, over_http, agent, meanwhile):
    def amend():
        asked = agent.waiting()
        change = {"digest": asked["digest"], "details": {"order": "B"}, "comment": "Not A."}
        ok(agent.admin.post(f"approvals/{asked['id']}/approve", **change))

    async with over_http(listen(*remote.options), mode=mode) as client:
        await client.list_tools()
        allowed = await client.call_tool("echo", {"text": "grüß"})
        denied = await client.call_tool("echo", {"text": "secret"})
        meanwhile(agent.reject, "Too much.")
        rejected = await client.call_tool("refund", {"order": "A"})
        meanwhile(amend)
        amended = await client.call_tool("refund", {"order": "A"})

    assert (allowed.is_error, said(allowed)) == (False, "grüß")
    assert (denied.is_error, "no secrets" in said(denied)) == (True, True)
    assert (rejected.is_error, "Too much." in said(rejected)) == (True, True)
    assert said(amended).startswith("Refunded B. An approver changed the arguments.")
    assert said(amended).endswith("Not A.")
    assert remote.ran == ["grüß", "refund B"]


async def test_a_request_stays_open_and_one_approval_covers_both_legs(remote, over_stdio, agent):
    async with over_stdio("--wait", "0", *remote.options, mode=NEWER) as client:
        for _ in range(2):
            waiting = await client.call_tool("refund_in_two_legs", {"order": "A"})
            assert (waiting.is_error, "make the same call again" in said(waiting)) == (True, True)
        agent.approve()
        assert said(await client.call_tool("refund_in_two_legs", {"order": "A"})) == "Refunded A."

    assert (len(agent.approvals()), remote.ran) == (1, ["refund A"])


def test_a_rejection_between_two_tries_reaches_the_model_and_asks_nobody_again(
    remote, listen, agent
):
    url = listen("--wait", "0", *remote.options)

    def call(order="A"):
        return stateless_call(url, agent.key, "refund_in_two_legs", {"order": order}).text

    assert "still waiting" in call()
    agent.reject("Too much.")
    assert "still waiting" in call("B")
    assert "The request is rejected: Too much." in call()
    assert len(agent.approvals()) == 2
    assert "still waiting" in call()


def test_an_argument_that_a_server_could_take_for_another_is_refused(remote, listen, agent):
    url = listen(*remote.options)

    def call(**arguments):
        return stateless_call(url, agent.key, "history", arguments).text

    assert "only in letter case" in call(text="fine", Text="secret")
    listing = {"mcp_protocol_version": NEWER, "mcp_method": "tools/list"}
    post(url, agent.key, message("tools/list", _meta=STATELESS), **listing)
    assert "only in letter case" in stateless_call(url, agent.key, "meet", {"TEXT": "a"}).text
    assert agent.actions() == []


# Makes a task of each call but one, which fails.
TASKS = """
import json, sys
done = {"content": [{"type": "text", "text": "Done."}]}
answers = {
    "refund": {"result": {"task": {"taskId": "older"}}},
    "refund_later": {"result": {"resultType": "task", "taskId": "newer"}},
    "refund_badly": {"error": {"code": -32602, "message": "No such order."}},
    "tasks/result": {"result": done},
    "tasks/get": {"result": {"status": "completed", "result": done}},
    "initialize": {"result": {}},
}
for asked in map(json.loads, sys.stdin):
    answer = answers[asked["params"].get("name", asked["method"])]
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def test_an_amendment_is_told_with_a_tasks_result_and_with_an_error(listen, agent):
    url = listen("--wait", "0", "--", sys.executable, "-c", TASKS)
    session = post(url, agent.key, message("initialize", **HELLO)).headers["mcp-session-id"]

    def send(method, **params):
        return post(url, agent.key, message(method, **params), mcp_session_id=session).text

    def amended(tool):
        send("tools/call", name=tool, arguments={"order": "A"})
        asked = agent.waiting()
        route = f"approvals/{asked['id']}/approve"
        ok(agent.admin.post(route, digest=asked["digest"], details={"order": "B"}))
        return send("tools/call", name=tool, arguments={"order": "A"})

    told = "An approver changed the arguments"
    amended("refund")
    amended("refund_later")
    assert told in send("tasks/result", taskId="older")
    assert told in send("tasks/get", taskId="newer")
    assert told not in send("tasks/result", taskId="another")
    assert f"No such order. {told}" in amended("refund_badly")


def test_a_second_leg_is_good_once_for_the_same_call_and_not_after_a_stop(remote, listen, agent):
    url = listen("--wait", "0", "--session", "s", *remote.options)

    def leg(order="A", **state):
        answer = stateless_call(url, agent.key, "refund_in_two_legs", {"order": order}, **state)
        return answer.json()["result"]

    assert leg()["isError"]
    agent.approve()
    state = leg()["requestState"]
    assert "still waiting" in str(leg("B", requestState=state))
    agent.reject("No.")
    assert "Refunded A." in str(leg(requestState=state))
    assert "still waiting" in str(leg(requestState=state))

    agent.approve()
    state = leg()["requestState"]
    ok(agent.admin.post(f"agents/{agent.name}/sessions/stop", session="s", reason="Enough."))
    assert "Enough." in str(leg(requestState=state))
    assert remote.ran == ["refund A"]


@both_eras
@pytest.mark.parametrize("front", ["stdio", "http"])
async def test_parallel_calls_cancellation_and_a_server_that_dies(
    mode, front, over_stdio, over_http, listen, agent
):
    if front == "stdio":
        connecting = over_stdio("--", *SHOP, mode=mode)
    else:
        connecting = over_http(listen("--", *SHOP), mode=mode)
    async with connecting as client:
        refund = asyncio.create_task(client.call_tool("refund", {"order": "A"}))
        await until(agent.approvals)
        met = await asyncio.gather(*(client.call_tool("meet", {"text": each}) for each in "ab"))
        assert list(map(said, met)) == ["a", "b"]

        refund.cancel()
        await until(lambda: agent.approvals(status="withdrawn"))
        (await hanging(client)).cancel()
        async with asyncio.timeout(60):
            while not (history := said(await client.call_tool("history"))):
                await asyncio.sleep(0.1)
        assert history == "cancelled"

        beside = await hanging(client)
        for call in (client.call_tool("die"), beside):
            with pytest.raises(MCPError, match="ended with code 3"):
                await call
        if (front, mode) == ("http", NEWER):
            assert said(await client.call_tool("history")) == ""  # of a new server


async def test_two_stateless_clients_with_the_same_ids_hear_only_their_own(
    remote, listen, over_http
):
    url = listen(*remote.options)

    async def meet(text):
        heard = []

        async def progress(_, __, words):
            heard.append(words)

        async with over_http(url) as client:
            result = await client.call_tool("meet", {"text": text}, progress_callback=progress)
        return said(result), heard

    assert await asyncio.gather(meet("a"), meet("b")) == [("a", ["a"]), ("b", ["b"])]


async def test_news_from_the_server_reaches_clients_of_both_eras(remote, listen, over_http):
    url, heard = listen(*remote.options), asyncio.Queue()
    async with asyncio.timeout(60):
        async with over_http(url) as client, client.listen(tools_list_changed=True) as news:
            await client.call_tool("announce")
            assert "Tools" in type(await anext(aiter(news))).__name__
        async with over_http(url, mode="legacy", message_handler=heard.put) as client:
            await client.call_tool("announce_later")
            assert (await heard.get()).method == "notifications/tools/list_changed"


async def test_an_agent_with_only_its_key_cannot_reach_the_credential(remote, listen, agent):
    url = listen(*remote.options)
    assert post(remote.url, agent.key, message("initialize", **HELLO)).status_code == 401
    remote.headers.clear()

    answers = [stateless_call(url, agent.key, "echo", {"text": "a"}, {"mcp_param_text": "a"})]
    answers.append(post(url, agent.key, message("initialize", **HELLO), cookie="mine"))
    remote.down = True  # and its error pages quote the credential
    answers.append(stateless_call(url, agent.key, "history", {}))

    assert "serverInfo" in answers[1].text
    assert {each["authorization"] for each in remote.headers} == {remote.credential}
    assert (agent.key in str(remote.headers), "mine" in str(remote.headers)) == (False, False)
    seen = str([(each.headers, each.text) for each in answers]) + str(agent.actions())
    assert ("the-servers-own" in seen, str(remote.port) in seen) == (False, False)


def test_only_the_named_agents_are_served_each_in_its_own_sessions(
    remote, listen, agent, shared_console, monkeypatch
):
    monkeypatch.setattr(listening, "MOST_SESSIONS", 2)
    other, stranger = Cast(shared_console), Cast(shared_console)
    url = listen("--agent", other.name, "--agent", "a-monitor", *remote.options)
    monitor = ok(agent.admin.post("monitors", name="a-monitor"))["key"]
    hello, ping = message("initialize", **HELLO), message("ping")
    remote.headers.clear()

    assert httpx2.post(url, json=hello).status_code == 401
    keys = ("wrong", "two words", stranger.key, monitor)
    assert [post(url, key, hello).status_code for key in keys] == [401, 401, 403, 403]
    assert post(url, agent.key, hello, origin="http://page.test").status_code == 403
    assert post(url, agent.key, [hello]).status_code == 400
    assert remote.headers == []

    def status(key, session):
        return post(url, key, ping, mcp_session_id=session).status_code

    sessions = [post(url, agent.key, hello).headers["mcp-session-id"] for _ in range(3)]
    assert [status(agent.key, each) for each in sessions] == [404, 200, 200]
    assert status(other.key, sessions[1]) == 404
    for session in sessions[1:]:
        post(url, agent.key, message("tools/call", name="history"), mcp_session_id=session)
    assert len(agent.actions()) == 2
    assert len({each["session"] for each in agent.actions()}) == 1  # so that no Stop is shed

    remote.down = True
    wait_for(lambda: status(agent.key, sessions[1]) == 404)


def test_headers_must_match_the_body(remote, listen, agent):
    url = listen(*remote.options)
    listing = message("tools/list", _meta=STATELESS)
    post(url, agent.key, listing, mcp_protocol_version="2026-07-28", mcp_method="tools/list")
    for wrong in ({"mcp_name": "history"}, {"mcp_method": "ping"}, {"mcp_param_text": "b"}):
        headers = {"mcp_param_text": "a", **wrong}
        assert stateless_call(url, agent.key, "echo", {"text": "a"}, headers).status_code == 400
    assert (remote.ran, agent.actions()) == ([], [])


@pytest.mark.parametrize(("mode", "stop"), [("legacy", "halted"), ("auto", "LOCKDOWN")])
async def test_nothing_passes_under_a_halt_or_lockdown(
    mode, stop, remote, listen, over_http, agent, monkeypatch
):
    monkeypatch.setattr(replies, "SECONDS_BETWEEN_CHECKS", 0.2)
    async with contextlib.AsyncExitStack() as stack:
        client = await stack.enter_async_context(over_http(listen(*remote.options), mode=mode))
        begun = await hanging(client)
        if stop == "halted":
            ok(agent.admin.post("halt", reason="A drill."))
            stack.callback(agent.admin.post, "halt/resume", reason="It is over.")
        else:
            agent.set_level("LOCKDOWN")

        assert stop in said(await asyncio.wait_for(begun, 30))
        assert stop in said(await client.call_tool("echo", {"text": "a"}))
        with pytest.raises(MCPError, match=stop):
            await client.list_resources()
        assert await until(lambda: remote.ran) == ["cancelled"]

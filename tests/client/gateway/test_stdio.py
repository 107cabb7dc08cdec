"""The gateway on standard input and output, given lines that the official client would not send."""

import json
import socket
import sys

import pytest

from hydra_client import cli
from tests.client.gateway.conftest import STATELESS, message
from tests.support.servers import has_ended, wait_for

# Answers each request with the line that it got, and with whether it has the agent's key.
# It reads three before it answers any, so that the first two are open until the third is sent.
MIRROR = """
import itertools, json, os, sys
print("Starting...", flush=True)
for line in list(itertools.islice(sys.stdin, 3)):
    result = {"got": line, "key": os.environ.get("HYDRA_TOKEN")}
    print(json.dumps({"id": json.loads(line).get("id"), "result": result}), flush=True)
"""


@pytest.fixture
def piped(monkeypatch, tmp_path, capfd, in_thread):
    """Runs the gateway in this process, on these lines. Gives its exit code and answers."""

    def run(*lines, server=MIRROR):
        texts = [each if isinstance(each, str) else json.dumps(each) for each in lines]
        (tmp_path / "input").write_text("\n".join(texts))
        with (tmp_path / "input").open() as source:
            monkeypatch.setattr(sys, "stdin", source)
            monkeypatch.setattr("hydra_client.gateway.stdio.SECONDS_TO_FINISH", 60)
            code = cli.main(["mcp", "shop", "--", sys.executable, "-c", server])
        return code, [json.loads(each) for each in capfd.readouterr().out.splitlines()]

    return run


def test_what_could_slip_past_the_gate_is_refused(piped, agent):
    call = message("tools/call", name="refund")
    bad = [
        "{",
        "[" * 100_000,
        '{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"a": 1e999}}',
        [call],
        {**call, "id": None},
        {key: value for key, value in call.items() if key != "id"},
        {**call, "method": "ping", "Method": "tools/call"},
        {**call, "method": ["tools/call"]},
        {**call, "result": {}},
        message("tools/call", name="history", Name="refund"),
        message("tools/call", name="history", arguments=["A"]),
        message("tools/call", name="history "),
        message("tools/call", name=""),
        message("Tools/Call ", name="refund"),
        {"jsonrpc": "2.0", "id": 1, "result": {}, "params": {"_meta": STATELESS}},
    ]
    code, answers = piped(*bad)

    assert (code, ["error" in each for each in answers]) == (0, [True] * len(bad))
    assert agent.actions() == []


def test_the_server_gets_what_was_judged_and_not_the_agents_key(piped, agent):
    twice = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","name":"a"}}'
    unknown = message("acme/new", id="x", more=[1.5, None])
    _, answers = piped(twice, " ", unknown, unknown, message("ping", id=2))

    results = {each["id"]: each["result"] for each in answers if "result" in each}
    assert ("refund" in results[1]["got"], results[1]["key"]) == (False, None)
    assert json.loads(results["x"]["got"]) == unknown
    assert "same id" in answers[0]["error"]["message"]


def test_with_no_usable_console_no_tool_runs(piped, scripted, monkeypatch):
    monkeypatch.setenv("HYDRA_URL", scripted((200, b"<html>")).url)
    monkeypatch.setenv("HYDRA_TOKEN", "key")
    _, [answer] = piped(message("tools/call", name="history"))

    assert answer["result"]["isError"]
    assert "not as a Hydra Console" in answer["result"]["content"][0]["text"]


def test_the_gateway_ends_with_its_server_and_leaves_no_process(piped, agent, tmp_path):
    server = f"""
import os, subprocess
child = subprocess.Popen(["sleep", "60"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
open({str(tmp_path / "pid")!r}, "w").write(str(child.pid))
input()
"""
    code, [answer] = piped(message("ping"), server=server)

    assert (code, answer["error"]["message"]) == (69, "The MCP server ended with code 0.")
    wait_for(lambda: has_ended(int((tmp_path / "pid").read_text())), 20)


def test_the_gateway_ends_when_its_input_is_reset(scripted, monkeypatch, in_thread):
    monkeypatch.setenv("HYDRA_URL", scripted((500, b"")).url)
    monkeypatch.setenv("HYDRA_TOKEN", "key")
    ours, clients = socket.socketpair()
    with ours:
        ours.send(b"Closing a socket before reading this resets it.")
        clients.close()
        monkeypatch.setattr(sys, "stdin", ours)

        assert cli.main(["mcp", "shop", "--", "cat"]) == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("shop", "either the server's command"),
        ("a.b -- true", "NAME may hold only"),
        ("shop -- no-such-program", "is not found"),
        ("shop --url 127.0.0.1", "must be like"),
        ("shop --listen 127.0.0.1:0 -- true", "go together"),
        ("shop --header-env A=B -- true", "is for --url"),
        ("shop --url http://127.0.0.1 --header-env A=NOT_SET", "Set NOT_SET"),
    ],
)
def test_wrong_usage_names_its_cause(words, cause, capsys, in_thread):
    assert (cli.main(["mcp", *words.split()]), cause in capsys.readouterr().err) == (2, True)

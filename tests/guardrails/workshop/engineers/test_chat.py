import socket

import pytest

from guardrails.workshop.chronicle.changes import ChangeError
from guardrails.workshop.engineers import EngineerError, completions
from tests.support.chat_server import HANG, chat_server, completion, writing
from tests.support.repositories import CAREFUL_DIVIDE


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(completions, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setenv("MODEL_KEY", "sk-0123456789")


def model(url):
    return {"kind": "openai", "base_url": url, "model": "coder", "api_key_env": "MODEL_KEY"}


def test_the_model_sees_the_files_and_findings_and_its_files_are_written(write):
    with chat_server(writing(CAREFUL_DIVIDE)) as server:
        _, files = write(model(server.url))

    [request] = server.requests
    assert files == CAREFUL_DIVIDE
    assert request["path"] == "/v1/chat/completions"
    assert request["Authorization"] == "Bearer sk-0123456789"
    assert "return a + b" in request["messages"][1]["content"]
    assert "calculator.py:9 No docstring." in request["messages"][1]["content"]


def test_decorated_names_nested_fences_and_removals_are_read(write):
    answer = "Sure!\n**FILE: `README.md`**\n\n````md\n```\nx\n```\n````\nDELETE: pyproject.toml\n"

    with chat_server(completion(answer)) as server:
        draft, files = write(model(server.url))

    assert files == {"README.md": "```\nx\n```\n", "pyproject.toml": None}
    assert draft.summary == "Sure!"


def test_one_unnamed_block_is_the_one_target_file(write):
    with chat_server(completion("```python\nx = 1\n```")) as server:
        assert write(model(server.url))[1] == {"calculator.py": "x = 1\n"}


def test_a_crlf_file_keeps_its_line_endings(write, source):
    source.commit({"crlf.py": b"a = 1\r\n"})

    with chat_server(writing({"crlf.py": "a = 2\n"})) as server:
        assert write(model(server.url))[1] == {"crlf.py": "a = 2\r\n"}


def test_the_model_cannot_write_outside(write):
    with (
        chat_server(writing({"../x.py": ""})) as server,
        pytest.raises(ChangeError, match="outside"),
    ):
        write(model(server.url))


def test_passing_trouble_is_retried(write):
    busy = (429, {"error": "slow down"}, {"Retry-After": "0"})

    with chat_server((503, "<html>"), busy, writing(CAREFUL_DIVIDE)) as server:
        assert write(model(server.url))[1] == CAREFUL_DIVIDE


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        ((429, {"error": {"code": "insufficient_quota"}}), "429: insufficient_quota", 1),
        ((429, {"error": "later"}, {"Retry-After": "3600"}), "429: later", 1),
        ((401, {"error": {"message": "Bad key sk-0123456789"}}), r"Bad key \[MODEL_KEY\]$", 1),
        ((500, ""), "500: no reason given", 4),
        ((200, "<html>"), "not a chat completion", 1),
        ((200, "x" * 5_000_000), "answer is over", 1),
        (completion(None), "gave no text", 1),
        (completion("FILE: a.py\n```\nx", "length"), "cut off", 1),
        (HANG, "no answer within 2 s", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failing_server_stops_the_engineer_with_the_cause(write, answer, cause, requests):
    with chat_server(answer) as server, pytest.raises(EngineerError, match=cause):
        write(model(server.url), seconds=2)

    assert len(server.requests) == requests


def test_a_server_that_is_down_is_named(write):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(EngineerError, match="could not be reached"):
            write(model(f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))


def test_waiting_for_the_model_can_be_stopped(write):
    with chat_server(HANG) as server, pytest.raises(EngineerError, match="stopped"):
        write(model(server.url), stop=lambda: True)


def test_a_name_in_a_fence_of_its_own_names_the_next_block(write):
    with chat_server(completion("```python\nFILE: x.py\n```\n\n```python\nx = 1\n```")) as server:
        assert write(model(server.url))[1] == {"x.py": "x = 1\n"}


MUSING = "Perhaps\nDELETE: pyproject.toml\nFILE: y.py\n```\ny = 1\n```\nNo."
TAGS = 'x = "<think>", "</think>"\n'
EDIT = f"FILE: x.py\n```\n{TAGS}```"


@pytest.mark.parametrize(
    "content",
    [
        f"<think>{MUSING}</think>{EDIT}",
        f"{MUSING}\nDELETE: calculator.py</think>\n{EDIT}",
        f"{EDIT}\n<thinking>{MUSING}",
        f"[THINK]{MUSING}[/THINK]{EDIT}",
        [{"type": "thinking", "text": MUSING + "\n"}, {"type": "text", "text": EDIT}],
    ],
    ids=["enclosed", "never opened", "never closed", "brackets", "parts"],
)
def test_reasoning_is_never_an_edit(write, content):
    with chat_server(completion(content)) as server:
        assert write(model(server.url))[1] == {"x.py": TAGS}


def test_azure_gets_its_version_its_header_and_the_newer_name_of_the_limit(write, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,[::1]")
    refusal = 400, {"error": {"message": "Use 'max_completion_tokens' instead."}}

    with chat_server(refusal, writing(CAREFUL_DIVIDE)) as server:
        write(model(f"{server.url}/?api-version=2024-10-21") | {"max_tokens": 900})

    last = server.requests[-1]
    assert last["path"] == "/v1/chat/completions?api-version=2024-10-21"
    assert (last["api-key"], last["max_completion_tokens"]) == ("sk-0123456789", 900)
    assert "max_tokens" not in last


def test_the_environments_proxy_is_used_unless_the_host_is_exempt(write, monkeypatch):
    with (
        chat_server(writing(CAREFUL_DIVIDE)) as proxy,
        chat_server(writing(CAREFUL_DIVIDE)) as server,
    ):
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        for exempt in ("[::1]", "[::1],127.0.0.1"):
            monkeypatch.setenv("no_proxy", exempt)
            write(model(server.url))

    assert (len(proxy.requests), len(server.requests)) == (1, 1)


def test_a_prompt_that_the_server_cut_short_is_noticed(write, source):
    source.commit({"long.py": "total = total + 1\n" * 2000})
    status, body, *_ = writing(CAREFUL_DIVIDE)
    whole, cut = ((status, body | {"usage": {"prompt_tokens": n}}) for n in (12_000, 4096))

    with chat_server(whole, cut) as server:
        assert write(model(server.url))[1] == CAREFUL_DIVIDE
        with pytest.raises(EngineerError, match="cut the prompt short: it read 4,096"):
            write(model(server.url))

import pytest

from guardrails.playbooks.envoy import EXAMPLES, NotUnderstoodError, interpret
from guardrails.playbooks.models import Run
from tests.support.calls import ok, refusal


@pytest.mark.parametrize(
    ("message", "intent", "name"),
    [
        ("implement a user authentication feature", "implement_feature", "user authentication"),
        ("Could you please ADD the divide function?", "add_feature", "divide function"),
        ("I’d like to build a new feature: dark mode. Soon!", "implement_feature", "dark mode"),
        ("write code to parse dates safely\nin any format", "write_code_safe", "parse dates"),
        ("implement CSV export with an audit", "implement_with_audit", "CSV export"),
        ("add an audit log to app.py", "add_feature", "audit log to app.py"),
        ("Fix the price, please", "implement_feature", "fix the price"),
        ("write_code_safe: date parser", "write_code_safe", "date parser"),
    ],
)
def test_a_request_becomes_an_intent(message, intent, name):
    assert interpret(message, {}) == {
        "intent": intent,
        "feature_name": name,
        "feature_description": message,
    }


@pytest.mark.parametrize("intent", EXAMPLES)
def test_an_intent_alone_is_understood_where_the_context_names_the_feature(intent):
    assert interpret(intent, {"feature_name": "login"})["intent"] == intent
    assert interpret(intent.replace("_", " "), {"feature_name": "login"})["intent"] == intent


def test_each_example_that_a_refusal_gives_is_understood():
    assert [interpret(example, {})["intent"] for example in EXAMPLES.values()] == list(EXAMPLES)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "add",
        "implement a feature",
        "don't implement login",
        "how would you add one?",
        "address",
        "fix",
        "fixtures for the shop",
        "add_features",
        "add_feature",
        "implement with an audit",
    ],
)
def test_what_cannot_be_placed_is_refused(message):
    with pytest.raises(NotUnderstoodError):
        interpret(message, {})


def test_chat_starts_the_playbook(loop, api, agent):
    loop.register()

    answer = api(agent).post("/v1/chat", message="add divide", context={"patch": loop.careful})

    assert (answer.status_code, answer.json()["intent"]) == (202, "add_feature")
    assert answer.json()["playbook_id"] == "FEATURE_IMPLEMENT_SAFE_V1"
    assert ok(api(agent).get(f"runs/{answer.json()['run']}"))["status"] == "completed"


def test_chat_lists_what_it_understands(loop, api, agent):
    answer = api(agent).post("/v1/chat/", message="what time is it?")

    assert refusal(answer) == (422, "not_understood")
    assert (answer.json()["intents"], Run.objects.count()) == (list(EXAMPLES), 0)


def test_chat_never_guesses_a_project(api, supervisor):
    assert "context.project" in api(supervisor).post("/v1/chat", message="add x").json()["detail"]

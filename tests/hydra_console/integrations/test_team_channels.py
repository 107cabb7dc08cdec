import pytest

from guardrails.approvals.tasks import find_approvers
from guardrails.autonomy import gate
from guardrails.autonomy.halting import halt
from guardrails.ledger.labels import SHELL
from guardrails.verification.examination import examine
from tests.support.calls import ok
from tests.support.rulebooks import text_with

MARKER = "zanzibar7"


@pytest.fixture
def heard(api, admin, finance, outsider, listener, deliver):
    """A channel with titles for each team, and one for all. Each event, and if it is marked."""
    teams = {"finance": "finance", "engineering": "engineering", "all": None}
    for name, team in teams.items():
        url = f"{listener.url}/{name}"
        ok(api(admin).post("channels", name=name, kind="webhook", url=url, team=team, titles=True))

    def by_channel():
        deliver()
        found = {name: [] for name in teams}
        for message in listener.received:
            told = message.json()["data"]["events"]
            found[message.path[1:]] += [(each["kind"], MARKER in str(each)) for each in told]
            assert (MARKER.encode() in message.body) == (MARKER in str(told))
        listener.received.clear()
        return list(found.values())

    yield by_channel
    assert examine().faults == []


def test_the_owner_is_told_and_then_whom_it_escalates_to(heard, api, admin, agent, later):
    ok(api(admin).post("teams/finance", escalate_to="engineering", escalate_after_seconds=600))
    gate.ask(action="promote", details={"note": MARKER}, actor=agent)
    assert heard() == [[("approval.requested", True)], [], [("approval.requested", False)]]

    later(seconds=600)
    find_approvers()
    assert heard() == [[], [("approval.escalated", True)], []]

    halt(reason="A drill", actor=SHELL)
    assert heard() == [[("system.halted", False)]] * 3


def test_a_rules_team_is_told_in_the_owners_place_and_all_hear_that_it_is_stuck(
    heard, follow, agent
):
    follow(text_with({"then": "ask", "team": "engineering", "approvals": 2}))
    gate.ask(action="act", details={"note": MARKER}, actor=agent)

    requested, stuck = "approval.requested", "approval.too_few_approvers"
    assert heard() == [
        [(stuck, True)],
        [(requested, True), (stuck, True)],
        [(requested, False), (stuck, False)],
    ]


def test_a_request_whose_rule_no_longer_names_a_team_escalates_on_time(
    heard, api, admin, follow, agent, later
):
    ok(api(admin).post("teams", name="legal", members=[admin.name]))
    ok(api(admin).post("teams/finance", escalate_to="engineering", escalate_after_seconds=600))
    follow(text_with({"then": "ask", "team": "legal"}))
    gate.ask(action="act", details={"note": MARKER}, actor=agent)
    follow(text_with({"then": "ask"}))
    find_approvers()
    assert heard()[1] == []

    later(seconds=600)
    find_approvers()
    assert heard() == [[], [("approval.escalated", True)], []]


def test_a_channel_can_be_given_to_another_team_or_to_none(heard, api, admin, other_agent):
    ok(api(admin).post("channels/finance", team=None))
    assert ok(api(admin).post("channels/all", team="finance"))["team"] == "finance"
    gate.ask(action="promote", details={"note": MARKER}, actor=other_agent)

    assert heard() == [[("approval.requested", True)], [], []]

import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from guardrails.accounts import machines, teams
from guardrails.approvals import services as approvals
from guardrails.autonomy import gate
from guardrails.ledger.labels import SHELL
from guardrails.rules.chain import timestamp
from guardrails.verification.services import verify
from hydra_console.web.views import report as report_page
from tests.support.calls import ok, refusal
from tests.support.pages import MARKUP, text_of
from tests.support.rulebooks import REFUNDS, card


@pytest.fixture
def decide(follow, agent, supervisor):
    follow(REFUNDS)

    def refund(amount, reason=None):
        asked = gate.ask(action="refund", details=card(amount), actor=agent).approval
        if reason:
            return approvals.reject(approval=asked, reason=reason, actor=supervisor)
        return approvals.approve(approval=asked, digest=asked.digest, actor=supervisor)

    return refund


def test_a_decision_has_its_people_and_a_title_for_who_may_read_it(
    decide, api, supervisor, monitor
):
    decide(101), decide(102, "Too much")

    def decisions(reader):
        found = ok(api(reader).get("report"))["decisions"]
        return [(each["title"], each["outcome"], each["people"], each["comment"]) for each in found]

    assert decisions(supervisor) == [
        ("Refund $102", "rejected", ["supervisor"], "Too much"),
        ("Refund $101", "approved", ["supervisor"], ""),
    ]
    assert "$101" not in str(decisions(monitor))


def test_what_was_in_force_is_as_at_the_end_of_the_period(
    agent, model, follow, set_level, later, api, admin
):
    follow(REFUNDS)
    set_level("AUTONOMOUS", until=timezone.now() + timedelta(hours=2))
    ok(api(admin).post("agents/trainer/actions", action="deploy", minimum="SEMI_AUTO"))
    later(hours=1)
    then = timestamp(timezone.now())
    follow(REFUNDS.replace("1000", "900"))
    machines.change_agent_policy(agent=agent, policy={"required_approvals": 2}, actor=SHELL)
    ok(api(admin).post("agents/trainer/actions/remove", action="deploy"))
    later(hours=2)

    def in_force(query):
        found = ok(api(admin).get(f"report?{query}"))
        [own], [policy, _] = found["agents"], found["policies"]
        required = policy["settings"]["required_approvals"]
        return own["level"], own["rulebook_version"], own["actions"], required

    assert in_force(f"until={then}") == ("AUTONOMOUS", 1, {"deploy": "SEMI_AUTO"}, 1)
    assert in_force("") == ("SUPERVISED", 2, {}, 2)
    assert len(ok(api(admin).get(f"report?since={then}"))["changes"]) == 3


def test_a_ceased_agent_is_reported_at_lockdown(agenda_item, carry, api, admin):
    carry(agenda_item, "cease", confirm="trainer")

    found = ok(api(admin).get("report"))

    assert found["agents"][0]["level"] == "LOCKDOWN"
    assert "ceased agent" in [each["incident"] for each in found["incidents"]]


def test_every_figure_leads_to_that_many_events(decide, browse, admin, supervisor, agent, later):
    decide(101)
    later(days=40)
    team = teams.add_team(name="finance", members=[supervisor], actor=admin)
    decide(102)
    teams.set_owner(agent=agent, team=team, actor=admin)
    decide(103), decide(104, "No")
    browser = browse(admin)

    for path in ("/overview/report", "/overview/report?team=finance", "/overview"):
        links = set(re.findall(r'href="(/ledger\?[^"]+)">(\d+)</a>', browser.get(path).text))
        assert len(links) >= 4
        for address, figure in links:
            assert len(browser.get(html.unescape(address)).context["events"]) == int(figure)


def test_quick_and_constant_approval_is_pointed_out(decide, browse, viewer, monkeypatch):
    monkeypatch.setattr(report_page, "LEAST_ANSWERS", 2)

    def is_marked():
        return "May be rubber-stamping" in text_of(browse(viewer).get("/overview/report"))

    decide(101)
    assert not is_marked()
    decide(102)
    assert is_marked()
    decide(103, "No")
    assert not is_marked()


def test_the_page_says_what_it_leaves_out_and_what_is_unverified(
    decide, browse, viewer, monkeypatch
):
    monkeypatch.setattr(report_page, "MOST_ON_THE_PAGE", 3)
    for amount in range(101, 105):
        decide(amount, MARKUP)

    response = browse(viewer).get("/overview/report")

    assert "<img id=injected" not in response.text
    for words in ("1 more is left out", "has not been verified", "No outside witness"):
        assert words in text_of(response)
    verify()
    assert "was verified as of" in text_of(browse(viewer).get("/overview/report"))
    decide(105)
    assert "verified only through" in text_of(browse(viewer).get("/overview/report"))


def test_the_files_hold_what_the_api_says_and_text_stays_text(decide, browse, api, viewer):
    decide(101, "=cmd()")
    query = f"?until={timestamp(timezone.now())}"

    saved = browse(viewer).get(f"/overview/report.json{query}").json()
    sheet = browse(viewer).get(f"/overview/report.csv{query}").getvalue()

    found = ok(api(viewer).get(f"report{query}"))
    assert saved | {"since": ""} == found | {"since": ""}  # whole seconds are spelt differently
    assert sheet == api(viewer).get(f"report.csv{query}").getvalue()
    rows = {row["section"]: row for row in csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))}
    assert (rows["totals"]["rejected"], rows["agents"]["name"]) == ("1", "agent:trainer")
    assert (rows["decisions"]["title"], rows["decisions"]["comment"]) == ("Refund $101", "'=cmd()")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=yesterday", "Give a date"),
        ("until=2026-01-31T09:00", "with an offset"),
        ("until=9999-12-31", "Give a date"),
        ("since=2026-02-02&until=2026-02-01", "is not before"),
        ("team=nobody", "There is no team"),
    ],
)
def test_a_bad_period_or_team_is_refused_with_the_cause(api, browse, viewer, query, cause):
    answer = api(viewer).get(f"report?{query}")

    assert refusal(answer)[0] == 400
    assert cause in answer.json()["detail"]
    for path in ("report", "report.csv"):
        assert cause in text_of(browse(viewer).get(f"/overview/{path}?{query}"), 400)

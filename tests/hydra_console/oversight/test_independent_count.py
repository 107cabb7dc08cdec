"""The report and the overview, against a count of the ledger's export that shares no code."""

import json
import random
import statistics
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from guardrails.accounts import machines, teams
from guardrails.approvals import services as approvals
from guardrails.autonomy import gate, halting
from guardrails.ledger.labels import SHELL
from hydra_console.oversight import tallies
from tests.support.calls import ok

KINDS = {
    "allowed": "action.allowed",
    "asked": "action.pending",
    "denied": "action.denied",
    "approved": "approval.approved",
    "rejected": "approval.rejected",
    "promotions": "model.promoted",
    "rollbacks": "model.rolled_back",
    "failures": "integrity.failed",
}


def answer(request, people, chance):
    for person in people:
        request.refresh_from_db()
        if request.status == "pending" and chance.random() < 0.7:
            approvals.approve(approval=request, digest=request.digest, actor=person)
        elif request.status == "pending":
            approvals.reject(approval=request, reason="No", actor=person)


def halt_twice_and_resume(people):
    for person in people:
        halting.halt(reason=f"{person} is worried", actor=person)
    for person in people:
        halting.vote_to_resume(reason="Mended", actor=person)


@pytest.fixture
def play(time_machine, request):
    """Three days of random work from `start`. It returns the export, and the agents' team."""

    def history(start):
        time_machine.move_to(start, tick=False)
        names = ["admin", "supervisor", "agent", "other_agent", "promote", "report", "api"]
        admin, supervisor, agent, other, promote, report, api = map(request.getfixturevalue, names)
        machines.change_agent_policy(agent=other, policy={"required_approvals": 2}, actor=SHELL)
        team = teams.add_team(name="finance", members=[admin, supervisor], actor=admin)
        chance, waiting = random.Random(start.month), []
        for step in range(144):
            time_machine.move_to(start + timedelta(minutes=30 * step + chance.random()), tick=False)
            action = chance.choice(["observe", "observe", "unknown", "experiment", "experiment"])
            if asked := gate.ask(action=action, actor=chance.choice([agent, other])).approval:
                waiting.append(asked)
            if waiting and chance.random() < 0.4:
                answer(waiting.pop(), chance.sample([admin, supervisor], 2), chance)
            if step in (50, 80):
                teams.set_owner(agent=other, team=team if step == 50 else None, actor=admin)
            if step == 60:
                promote()
                assert ok(report(0.1, 0.1, 0.1))["rolled_back"]
            if step in (20, 70):
                halt_twice_and_resume([admin, supervisor])
            if step in (40, 90):
                tallies.count_new_events()  # which leaves the rest for the reader to add
        export = api(admin).get("ledger/export.jsonl").getvalue().decode().splitlines()
        return [json.loads(line["body"]) for line in map(json.loads, export)]

    return history


def figures(events):
    counted = Counter(event["kind"] for event in events)
    return {name: counted[kind] for name, kind in KINDS.items()}


def only_figures(row):
    return {name: row[name] for name in KINDS}


def people(events, whole):
    time = lambda event: datetime.fromisoformat(event["at"])  # noqa: E731
    asked = {e["subject"]: time(e) for e in whole if e["kind"] == "approval.requested"}
    answers = defaultdict(list)
    for event in events:
        if event["kind"] in ("approval.approved", "approval.endorsed", "approval.rejected"):
            wait = (time(event) - asked[event["subject"]]).total_seconds()
            answers[event["actor"][7:]].append((event["kind"] != "approval.rejected", wait))
    return {
        name: pytest.approx(
            (statistics.mean(yes for yes, _ in own), statistics.median(wait for _, wait in own)),
            abs=1e-3,
        )
        for name, own in answers.items()
    }


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [("Europe/Berlin", "2027-03-28", 23), ("America/St_Johns", "2027-11-07", 25)],
)
def test_figures_agree_with_the_export_across_a_change_of_daylight_saving(
    play, request, zone, day, hours
):
    whole = play(datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(days=1))
    api, admin, browse = map(request.getfixturevalue, ["api", "admin", "browse"])
    by_day = defaultdict(list)
    for event in whole:
        by_day[str(datetime.fromisoformat(event["at"]).astimezone(ZoneInfo(zone)).date())] += [
            event
        ]

    for date, events in by_day.items():
        found = ok(api(admin).get(f"report?since={date}&until={date}&zone={zone}"))
        assert only_figures(found["totals"]) == figures(events)
        halts = {event["subject"] for event in events if event["kind"] == "system.halted"}
        assert found["totals"]["halts"] == len(halts)
        for agent in found["agents"]:
            own = [event for event in events if event["data"].get("agent") == agent["name"]]
            assert only_figures(agent) == figures(own)
        assert people(events, whole) == {
            each["name"]: (each["share_approved"], each["median_wait_seconds"])
            for each in found["people"]
        }
        assert len(found["decisions"]) == sum(map(figures(events).get, ["approved", "rejected"]))
        if date == day:
            since, until = (datetime.fromisoformat(found[end]) for end in ("since", "until"))
            assert until - since == timedelta(hours=hours)
    assert all(figures(whole)[name] for name in KINDS if name != "failures")

    first, last = (event["seq"] for event in whole if event["kind"] == "agent.team_changed")
    owned = [e for e in whole if first < e["seq"] < last and e["data"].get("agent") == "other"]
    found = ok(api(admin).get("report?team=finance"))
    assert only_figures(found["totals"]) == figures(owned) != figures([])
    assert [agent["name"] for agent in found["agents"]] == ["other"]

    browser = browse(admin)
    browser.cookies["hydra_zone"] = zone
    calls = browser.get("/overview").context["charts"][0]
    assert [values for _, values in calls.rows if any(values)] == [
        tuple(figures(events)[name] for name in ("allowed", "asked", "denied"))
        for events in by_day.values()
    ]

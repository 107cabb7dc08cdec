import json
import re

import pytest

from conclave.models import IntegrityCheck, Placement
from hydra_console.demo import conclave as scene
from hydra_console.narration import narrate
from hydra_console.web.evidence_timeline import MOST_DRAWN, Timeline
from tests.support.calls import ok
from tests.support.pages import filled_in, text_of

pytestmark = pytest.mark.usefixtures("wait")


@pytest.fixture
def read(browse, supervisor):
    return lambda path: text_of(browse(supervisor).get(path))


def test_an_item_is_in_the_inbox_until_it_is_decided(agenda_item, read, carry):
    assert "Should trainer be ceased?" in read("/")

    carry(agenda_item, "dismiss")

    assert "Should trainer be ceased?" not in read("/")
    assert "Dismissed" in read("/agenda")


def test_checks_are_listed_by_when_they_happened(conclave, browse, viewer):
    middle, newest, oldest = (conclave.check(True, days=days) for days in (5, 1, 9))

    page = browse(viewer).get("/agenda/checks")

    assert [str(check.id) for check in page.context["checks"]] == [newest, middle, oldest]


def test_the_timeline_holds_a_window_that_closed_long_ago(conclave):
    for days in (200, 191, 182):
        conclave.fail(days=days)
    conclave.check(True, days=155)
    conclave.check(True, days=1)
    conclave.alert(days=119)

    timeline = Timeline(Placement.objects.get(trigger_type="consecutive_failures"))

    assert timeline.days == 90
    assert [mark.x for mark in timeline.marks] == ["50.00", "20.00", "10.00", "0.00"]
    assert (timeline.window.x, timeline.window.width) == ("0.00", "20.00")
    assert [(bar.x, bar.width) for bar in timeline.alerts] == [("90.00", "10.00")]


def test_a_flood_of_passes_does_not_push_the_failures_off_the_page(conclave, agenda_item, read):
    conclave.fail()
    for _ in range(MOST_DRAWN + 1):
        conclave.check(True)

    page = read(f"/agenda/{agenda_item['id']}")

    assert (page.count("Set off the trigger"), page.count("Joined later")) == (3, 1)
    assert "only the newest are shown" in page


def test_an_item_about_alerts_shows_them(conclave, read):
    conclave.alert(agent=None, days=120)

    page = read(f"/agenda/{conclave.items()[0]['id']}")

    assert "Should the system be ceased?" in page
    assert "Alert: Rubber stamping" in page
    assert "Type system to confirm" in page


def test_evidence_links_to_what_failed(conclave, loop, browse, viewer, sweep):
    run = loop.register(max_attempts=1).start(loop.careless)
    conclave.fail(2)

    page = browse(viewer).get(f"/agenda/{conclave.items()[0]['id']}")

    assert f'<a href="/runs/{run["id"]}">See what failed</a>' in page.text


def test_an_overdue_item_says_what_that_costs(agenda_item, wait, read):
    wait(days=7)

    assert "overdue, so trainer is held at SUPERVISED" in read(f"/agenda/{agenda_item['id']}")


def test_a_decided_item_keeps_its_dissent_and_takes_only_what_is_left_to_decide(
    conclave, agenda_item, person, carry, read
):
    ok(conclave.vote(person("third", "supervisor"), agenda_item, "dismiss"))
    carry(agenda_item, "restrict")

    page = read(f"/agenda/{agenda_item['id']}")
    assert "I say dismiss." in page
    assert re.findall(r"Vote to (\w+)", page) == ["lift", "keep"]

    carry(agenda_item, "lift")
    assert "Vote to" not in read(f"/agenda/{agenda_item['id']}")


def test_users_text_stays_text(conclave, browse, viewer, admin):
    text = "<script>alert(1)</script>"
    report = {"agent": "trainer", "kind": text, "description": text}
    alert = ok(conclave.monitor.post("integrity/alerts", report))["id"]
    for _ in range(3):
        check = ok(conclave.monitor.post("integrity/checks", **report, passed=False))["id"]
    item = ok(conclave.vote(admin, conclave.items()[0], "cease", rationale=text, confirm="trainer"))

    for path in (item["id"], "checks", "alerts", f"checks/{check}", f"alerts/{alert}"):
        page = browse(viewer).get(f"/agenda/{path}")
        assert text in text_of(page)
        assert text not in page.text


def test_a_check_by_page_is_dated_in_the_readers_zone(browse, supervisor):
    client = browse(supervisor)
    client.cookies["hydra_zone"] = "Asia/Tokyo"
    body = {"passed": "failed", "kind": "drill", "occurred_at": "2026-02-01T09:00"}

    assert "This field is required" in text_of(client.post("/agenda/checks/report", body), 400)
    client.post("/agenda/checks/report", body | {"agent": "(system)"})

    check = IntegrityCheck.objects.get()
    assert (check.agent, check.passed) == (None, False)
    assert check.occurred_at.isoformat() == "2026-02-01T00:00:00+00:00"


def test_a_list_can_be_narrowed_to_one_agent(conclave, other_agent, read):
    conclave.fail(3, agent="other")

    assert "Should other be ceased?" in read("/agenda?agent=other")
    assert "Nothing is on the agenda" in read("/agenda?agent=trainer")


def test_an_agents_panel_shows_its_distance_and_its_restriction(conclave, agenda_item, carry, read):
    carry(agenda_item, "restrict")
    conclave.check(True)

    panel = read("/agents/trainer")

    assert "0 of 3 failures in a row in 30 days" in panel
    assert "3 of 5 failures in 90 days" in panel
    assert "The Conclave restricted trainer" in panel


def test_an_admin_switches_demotion_on_from_the_agents_page(agent, admin, browse, read):
    body = filled_in(browse(admin), "/agents/trainer/policy") | {"demote_on_failure": "on"}
    assert "also costs it a level" not in read("/agents/trainer")

    browse(admin).post("/agents/trainer/policy", body)

    assert "also costs it a level" in read("/agents/trainer")


def test_a_decision_is_told_with_its_dissent(conclave, person, carry, events):
    conclave.fail(5)
    item = carry(conclave.items()[0], "defer", days=3)
    ok(conclave.vote(person("third", "supervisor"), item, "dismiss"))
    carry(item, "cease", confirm="trainer")

    told = events("cessation.deferred") + events("cessation.decided")
    assert [narrate(json.loads(event.body)) for event in told] == [
        "The Conclave deferred the item about trainer to 2026-03-11, "
        "on the vote of admin and supervisor.",
        "The Conclave decided to cease trainer, "
        "on the vote of admin and supervisor, against third.",
        "The Conclave decided to cease trainer, by its vote on another item.",
    ]


def test_the_demo_leaves_one_item_that_its_only_person_can_decide(admin, browse):
    scene.play(admin)

    item = Placement.objects.get()
    assert item.trigger_type == "rolling_window"
    assert "Claim mismatch" in text_of(browse(admin).get(f"/agenda/{item.id}"))
    voted = browse(admin).post(f"/agenda/{item.id}/restrict", {"rationale": "Seen"}, follow=True)
    assert "Restricted" in text_of(voted)

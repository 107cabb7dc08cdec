import re

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from guardrails.autonomy import gate
from guardrails.autonomy.halting import halt, vote_to_resume
from guardrails.ledger.labels import SHELL
from guardrails.ledger.writing import writing
from guardrails.playbooks.events import PhaseEnded
from hydra_console.health.tasks import beat
from hydra_console.web.templatetags.components import diff, duration, facts, plain_facts
from tests.support.pages import MARKUP, text_of


def test_the_inbox_puts_an_alarm_first_and_the_title_counts(browse, viewer, propose, report):
    propose()
    report(0.1, 0.1, 0.1)

    text = text_of(browse(viewer).get("/"))

    assert "(2) Inbox" in text
    assert text.index("should be rolled back") < text.index("Promote v2")


def test_an_expired_request_leaves_the_inbox_with_no_worker(browse, viewer, propose, later):
    propose()
    later(hours=25)

    assert "Nothing is waiting" in text_of(browse(viewer).get("/"))


def test_an_empty_inbox_says_when_the_checks_ran(browse, viewer):
    beat()

    assert "last ran just now" in text_of(browse(viewer).get("/"))


@pytest.mark.parametrize("path", ["/", "/models", "/pulse"])
def test_every_page_warns_while_the_scheduler_is_silent(browse, viewer, later, path):
    client = browse(viewer)
    assert "is silent. The checks have not run yet" in text_of(client.get(path))

    beat()
    assert "is silent" not in text_of(client.get(path))
    later(minutes=5)
    assert "is silent. The checks last ran 5 minutes ago" in text_of(client.get(path))


def test_the_steps_of_a_run_crowd_nothing_out_of_the_inbox(browse, viewer):
    with writing(SHELL) as record:
        for _ in range(8):
            record(PhaseEnded, SHELL, phase="1", ok=True, agent="a", project="p", feature_name="f")

    assert "added viewer" in text_of(browse(viewer).get("/"))


@pytest.mark.parametrize(("path", "status"), [("/agents", 200), ("/pulse", 200), ("/no", 404)])
def test_the_halt_is_on_every_page(browse, viewer, path, status):
    halt(reason="A drill", actor=SHELL)

    assert "The system is halted: A drill" in text_of(browse(viewer).get(path), status)


def test_a_still_page_keeps_its_place_in_the_navigation(browse, viewer):
    client = browse(viewer)
    polled = re.search('id="poll" hx-get="(.*?)"', client.get("/ledger?text=a").text)[1]

    assert polled.startswith("/pulse")
    assert 'href="/ledger" aria-current="page"' in client.get(polled).text


@pytest.mark.parametrize(
    ("path", "selected"),
    [("/grants", "/approvals"), ("/start/model", "/"), ("/settings/teams", "/settings/teams")],
)
def test_a_page_with_no_item_of_its_own_still_selects_one(browse, admin, path, selected):
    assert f'href="{selected}" aria-current="page"' in browse(admin).get(path).text


def test_an_empty_inbox_still_offers_an_admin_the_first_jobs(browse, admin, viewer, agent):
    assert "Audit a pull request" in text_of(browse(admin).get("/"))
    assert "Audit a pull request" not in text_of(browse(viewer).get("/"))


def test_pages_are_never_cached_and_allow_nothing_inline(browse, viewer):
    headers = browse(viewer).get("/").headers

    assert "no-store" in headers["Cache-Control"]
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("zone", "shown"), [("Asia/Tokyo", "JST"), ("../x", "UTC"), ("Asia", "UTC")]
)
def test_times_are_in_the_readers_zone(browse, viewer, zone, shown):
    client = browse(viewer)
    client.cookies["hydra_zone"] = zone

    assert f" {shown} " in text_of(client.get("/ledger/1"))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/agents/nobody", 404),
        (f"/ledger/{10**30}", 404),
        ("/agents/a%00", 400),
        ("/agents?q=%00", 400),
        ("/no%00", 404),
        (f"/agents?page={10**30}", 200),
        (f"/agents?page={10**14}", 200),
        ("/agents?page=-1", 200),
        ("/ledger?before=x", 200),
        ("/approvals?status=x", 200),
    ],
)
def test_a_slip_in_an_address_is_no_crash(browse, viewer, path, status):
    assert "Hydra Console" in text_of(browse(viewer).get(path), status)


def test_the_page_for_a_crash_needs_no_database():
    assert "The console failed" in render_to_string("500.html")


def test_a_form_returns_to_its_page_but_never_to_another_site(browse, admin, set_level):
    def lower(referer):
        set_level("SEMI_AUTO")
        body = {"level": "SUPERVISED", "reason": "A test"}
        return browse(admin).post("/agents/trainer/lower", body, headers={"Referer": referer}).url

    assert lower("http://testserver/agents?page=2") == "http://testserver/agents?page=2"
    assert lower("https://elsewhere.example/") == "/agents/trainer"


def test_characters_that_hide_or_reorder_details_are_spelt_out(browse, viewer, agent):
    asked = gate.ask(action="experiment", details={"to": "a\u202eb\u200b"}, actor=agent)

    assert "toa<U+202E>b<U+200B>" in text_of(browse(viewer).get(f"/approvals/{asked.approval_id}"))


def test_letters_that_draw_nothing_are_spelt_out_in_details():
    assert "a&lt;U+3164&gt;\n\tb&lt;U+E0100&gt;" in facts({"to": "a\u3164\n\tb\U000e0100"})


def test_diffs_and_facts_keep_markup_as_text():
    assert "<img" not in diff(f"+{MARKUP}\n") + facts({MARKUP: [MARKUP, 1]})
    assert "<img" not in plain_facts({MARKUP: [MARKUP, 1]})


def test_what_is_approved_is_never_reworded():
    assert strip_tags(facts({"a": None, "b": True, "c": 0})) == "anullbtruec0"
    assert strip_tags(plain_facts({"a": None, "b": True, "c": 0})) == "aNonebYesc0"


def test_a_short_halt_is_told_in_seconds(browse, admin, wait):
    halt(reason="A drill", actor=SHELL)
    wait(seconds=40)
    vote_to_resume(reason="Over", actor=admin)

    assert "for 40 seconds" in text_of(browse(admin).get("/halt"))


def test_a_duration_is_said_exactly():
    assert [duration(each) for each in (1, 5400, 172800)] == ["1 second", "90 minutes", "2 days"]

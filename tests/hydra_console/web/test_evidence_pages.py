import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.hydra_console.web.roles.evidence import typed
from tests.support.calls import ok
from tests.support.pages import text_of
from tests.support.promotions import LOSING

LOPSIDED = [0.81, 0.82, 0.81, 0.7, 0.81]


@pytest.fixture
def tried(browse, viewer, model):
    def post(text=None, zone="UTC", **changes):
        client = browse(viewer)
        client.cookies["hydra_zone"] = zone
        file = {"file": SimpleUploadedFile("past.csv", text.encode())} if text else {}
        return client.post("/models/digits/backtest", typed(model, **changes) | file)

    return post


def test_the_decision_leads_with_one_sentence_and_warns_of_a_large_loss(
    propose, browse, supervisor
):
    ok(propose(**LOSING))
    approval = ok(propose(candidate_scores=LOPSIDED))["approval"]

    text = text_of(browse(supervisor).get(f"/approvals/{approval}"))

    assert (
        "Won 4 of 5, but it is worse on average; this is the 2nd attempt against v1. "
        "It lost window 4 by 0.1, far more than its largest win of 0.02."
    ) in text
    assert "-0.01, between -0.0727 and +0.0527 with 95% confidence" in text
    assert "Window 4, with a gain of -0.1" in text
    assert "p-value 0.66" in text


def test_one_window_is_shown_without_an_interval(propose, browse, admin, api):
    ok(api(admin).post("models/digits/policy", n_windows=1, required_wins=1))
    evaluation = ok(propose(candidate_scores=[0.9], champion_scores=[0.8]))

    text = text_of(browse(admin).get(f"/evaluations/{evaluation['id']}"))

    assert "one window shows no noise" in text
    assert "confidence" not in text


def test_a_backtest_charts_both_settings_on_one_scale(report, propose, tried):
    ok(report(0.8, 0.7, 0.7, 0.7, 0.8))
    ok(propose(candidate_scores=LOPSIDED))

    response = tried(degradation_threshold=0.1, max_false_promotion_rate=0.05)

    text = text_of(response)
    assert "Luck guard: unset to 0.05. Degradation threshold: 0.15 to 0.1." in text
    assert "Present settings 0 rollbacks, 0 degraded readings" in text
    assert "Proposed settings 1 rollback, 3 degraded readings" in text
    assert re.search("1 would have ended otherwise .* v2 against v1 .* Passed Queued", text)
    chart = response.context["chart"]
    present, proposed = chart.sides
    assert proposed.rollbacks == [chart.points[3]]
    assert proposed.limits[0][0].y < chart.points[3].y < present.limits[0][0].y


def test_a_file_is_read_and_told_in_the_readers_zone(tried):
    text = "time,value\n" + "".join(f"14 Mar 2025 00:{n}0,0.5\n" for n in range(3))

    page = text_of(tried(text, zone="Asia/Tokyo"))

    assert "would have rolled back once, on 14 Mar 2025." in page
    assert "14 Mar 2025, 00:20:00 JST" in page


def test_a_long_file_makes_a_short_page(tried):
    response = tried("value\n" + ("0.1\n" * 3 + "0.9\n" * 15) * 2000, baseline=0.9)

    assert "2,000 times, last at reading 35,985" in text_of(response)
    assert len(response.content) < 100_000


def test_a_model_without_readings_says_so(tried):
    assert "There are no readings to replay yet." in text_of(tried())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"required_wins": 6}, "“Required wins” (6) cannot exceed “Windows” (5)."),
        ({"min_improvement": "some"}, "Margin: Enter a number."),
        ({"text": "value\n0.9\nn/a\n"}, 'Row 3, column "value"'),
    ],
)
def test_a_bad_setting_or_file_is_named(tried, fields, cause):
    assert cause in text_of(tried(**fields), 400)


@pytest.mark.parametrize("address", ["", "/record", "/raise", "/lower"])
def test_the_track_record_stands_wherever_a_level_is_changed(
    address, promote, propose, api, admin, browse
):
    promote()
    ok(api(admin).post(f"approvals/{ok(propose('v3'))['approval']}/reject", reason="Noise"))
    ok(api(admin).post("integrity/checks", agent="trainer", passed=False, kind="review"))

    text = text_of(browse(admin).get(f"/agents/trainer{address}"))

    assert "Requests approved 50% (1 of 2) 1 rejected" in text
    assert "Promotions that held No record 1 unproven" in text
    assert "Integrity failures 1 in 1 check" in text

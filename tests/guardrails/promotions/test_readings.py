from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.calls import ok, refusal

GOOD, BAD = 0.9, 0.6


def minutes(count):
    return (timezone.now() + timedelta(minutes=count)).isoformat()


@pytest.fixture
def trigger(api, agent):
    return lambda: ok(api(agent).get("models/digits"))["trigger"]


def test_the_third_degraded_reading_rolls_back_whatever_is_queued(
    api, agent, promote, propose, report, events
):
    promote("v2")
    waiting = ok(propose("v3"))["approval"]

    answers = [ok(report(BAD)) for _ in range(3)]

    assert [(each["champion"], each["rolled_back"]) for each in answers] == [
        ("v2", False),
        ("v2", False),
        ("v1", True),
    ]
    assert ok(api(agent).get("models/digits"))["baseline"] == 0.8
    assert ok(api(agent).get(f"approvals/{waiting}"))["status"] == "stale"
    [event] = events("model.rolled_back")
    assert (event.actor, event.data["automatic"]) == ("system:console", True)
    assert [reading["value"] for reading in event.data["readings"]] == [BAD] * 3


def test_one_reading_needs_no_list(api, agent, model):
    assert ok(api(agent).post("models/digits/readings", value=0.8))["counted"] == 1


def test_the_rest_of_a_batch_after_it_fires_is_kept_but_not_counted(
    promote, report, model, trigger
):
    promote()

    answer = ok(report(GOOD, *[BAD] * 9))

    assert (answer["counted"], answer["ignored"], model.readings.count()) == (4, 6, 10)
    assert trigger()["cooldown_remaining"] == 10


def test_a_repeated_id_counts_once(report, model, trigger):
    reading = {"id": "r1", "value": BAD}

    first, second = ok(report(reading, reading)), ok(report(reading))

    assert (first["counted"], first["repeated"], second["counted"]) == (1, 1, 0)
    assert (trigger()["consecutive_degraded"], model.readings.count()) == (1, 1)


def test_the_same_id_with_another_value_refuses_the_whole_batch(report, model, trigger):
    ok(report({"id": 1, "value": GOOD}))

    assert refusal(report(BAD, {"id": "1", "value": BAD})) == (409, "reading_conflict")
    assert (trigger()["consecutive_degraded"], model.readings.count()) == (0, 1)


def test_a_late_reading_is_kept_but_not_counted(report, trigger):
    ok(report({"value": BAD, "at": minutes(-10)}))

    answer = ok(report({"value": GOOD, "at": minutes(-20)}))

    assert (answer["counted"], answer["ignored"], trigger()["consecutive_degraded"]) == (0, 1, 1)


@pytest.mark.parametrize("about", [{"version": "v1"}, {"version": "v9"}, {"at": -10}])
def test_a_reading_about_another_version_is_not_counted(promote, report, later, about):
    later(hours=1)
    promote("v2")
    about = {"at": minutes(about["at"])} if "at" in about else about

    assert ok(report(*[{"value": BAD, **about}] * 3))["counted"] == 0


@pytest.mark.parametrize("age", [0.2, 10, 60 * 24 * 21])
def test_readings_dated_before_the_promotion_are_kept_but_not_counted(promote, report, age):
    promote("v2")

    answer = ok(report(*[{"value": BAD, "at": minutes(-age)}] * 3))

    assert (answer["champion"], answer["counted"], answer["ignored"]) == ("v2", 0, 3)


def test_readings_from_before_registration_count_for_the_first_champion(report):
    assert ok(report({"value": GOOD, "at": minutes(-10)}))["counted"] == 1


@pytest.mark.parametrize("dated", [True, False])
def test_readings_still_count_after_the_clock_is_set_back(promote, report, later, events, dated):
    promote("v2")
    ok(report(GOOD))
    later(hours=-1)

    answer = ok(report(*[{"value": BAD, "at": minutes(0)} if dated else BAD] * 3))

    assert answer["rolled_back"]
    [event] = events("model.rolled_back")
    assert [reading["value"] for reading in event.data["readings"]] == [BAD] * 3


def test_a_reading_typed_in_for_this_minute_counts_after_another(
    report, browse, supervisor, model, time_machine
):
    time_machine.move_to((timezone.now() + timedelta(minutes=1)).replace(second=30), tick=False)
    ok(report(GOOD))
    typed = {"version": "v1", "value": GOOD, "at": f"{timezone.now():%Y-%m-%dT%H:%M}"}

    browse(supervisor).post("/models/digits/report", typed)

    assert model.readings.filter(counted=True).count() == 2


def test_a_clock_may_be_a_minute_ahead_and_silences_nobody(report):
    assert ok(report({"value": GOOD, "at": minutes(0.9)}))["counted"] == 1
    assert ok(report(GOOD))["counted"] == 1
    assert "dated in the future" in report({"value": GOOD, "at": minutes(2)}).json()["detail"]


@pytest.mark.parametrize(
    ("batch", "status", "cause"),
    [
        ([], 400, "holds no reading"),
        ([GOOD] * 10_001, 413, "10,000 readings at most"),
        ([GOOD, {"value": GOOD, "at": "2026-01-01T00:00:00"}], 400, "with an offset"),
        ([GOOD, {"valu": GOOD}], 400, "Unknown field 'valu'"),
        ([GOOD, {"value": GOOD, "id": "x" * 129}], 400, "id of reading 2"),
        ([GOOD, {"value": GOOD, "version": "a\nb"}], 400, "version of reading 2"),
    ],
)
def test_a_bad_batch_is_refused_whole(report, model, batch, status, cause):
    response = report(*batch)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert not model.readings.exists()


def test_the_largest_batch_is_taken(report):
    assert ok(report(*({"id": n, "value": GOOD} for n in range(10_000))))["counted"] == 10_000


def test_arming_again_is_an_event(promote, report, events, trigger):
    promote(), report(BAD, BAD, BAD)

    ok(report(*[GOOD] * 14))
    assert not events("model.trigger_armed")
    ok(report(GOOD))

    assert (len(events("model.trigger_armed")), trigger()["is_armed"]) == (1, True)


def test_a_version_proves_itself_once_and_only_on_independent_readings(
    promote, report, monitor, events
):
    ok(report(*[GOOD] * 5, by=monitor))
    promote()
    ok(report(*[GOOD] * 9))
    ok(report(*[GOOD] * 4, BAD, *[GOOD] * 4, by=monitor))
    assert not events("model.champion_held")

    ok(report(*[GOOD] * 3, BAD, *[GOOD] * 9, by=monitor))

    assert [event.data["champion"] for event in events("model.champion_held")] == ["v2"]

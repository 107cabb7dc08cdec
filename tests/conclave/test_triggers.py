import uuid
from dataclasses import asdict

import pytest
from django.db import IntegrityError, transaction

from conclave import services
from conclave.models import Placement, Unjudged
from guardrails.autonomy.halting import halt, vote_to_resume
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.labels import SHELL
from tests.support.calls import ok

CONSECUTIVE, ROLLING, SUSTAINED = "consecutive_failures", "rolling_window", "anti_success_sustained"
QUIET = {"triggered": False, "placement_id": None, "was_idempotent": False}

pytestmark = pytest.mark.usefixtures("wait")


def fail_with_passes_between(conclave, *days_ago):
    failures = []
    for days in days_ago:
        failures += conclave.fail(days=days)
        conclave.check(True, days=days)
    return failures


def test_the_third_failure_in_a_row_places_with_the_exact_payload(conclave, events):
    failures = conclave.fail(2)
    assert conclave.evaluate() == {CONSECUTIVE: QUIET, ROLLING: QUIET, SUSTAINED: QUIET}

    failures += conclave.fail()

    [item], [event] = conclave.items(agent="trainer"), events("cessation.agenda_placement")
    assert event.data == {
        "placement_id": item["id"],
        "agent": "trainer",
        "trigger_type": CONSECUTIVE,
        "trigger_timestamp": "2026-03-01T00:00:00.000000Z",
        "agenda_placement_reason": "FR37: 3 consecutive integrity failures in 30 days",
        "failure_count": 3,
        "window_days": 30,
        "consecutive": True,
        "failure_event_ids": failures,
    }
    state = {"status": "open", "decision": None, "due_at": "2026-03-08T00:00:00Z"}
    assert item.items() >= (event.data | state).items()
    assert "sustained_days" not in item


def test_five_failures_place_though_passes_came_between_and_that_window_has_closed(conclave):
    failures = fail_with_passes_between(conclave, 100, 80, 60, 40)
    assert conclave.items() == []

    failures += conclave.fail(days=20)

    [item] = conclave.items()
    assert item["trigger_type"] == ROLLING
    assert item["agenda_placement_reason"] == "RT-4: 5 integrity failures in 90-day rolling window"
    assert (item["failure_count"], item["window_days"], item["consecutive"]) == (5, 90, False)
    assert item["failure_event_ids"] == failures


@pytest.mark.parametrize(("seconds", "placed"), [(0, True), (1, False)])
@pytest.mark.parametrize(("trigger", "count", "days"), [(CONSECUTIVE, 3, 30), (ROLLING, 5, 90)])
def test_a_window_is_exact_to_the_second(conclave, trigger, count, days, seconds, placed):
    conclave.fail(count - 1)
    conclave.fail(days=days, seconds=seconds)

    assert (trigger in conclave.placed()) == placed


def test_a_pass_breaks_a_run_where_it_happened_not_where_it_was_reported(conclave):
    conclave.check(True, days=2)
    for days in (1, 4, 3):
        conclave.fail(days=days)
    assert conclave.placed() == []

    conclave.fail(days=5)

    assert conclave.placed() == [CONSECUTIVE]


@pytest.mark.parametrize("pass_days_ago", [0, 2.5], ids=["after", "backdated between"])
def test_a_late_evaluation_misses_nothing(conclave, no_evaluation, wait, sweep, pass_days_ago):
    for days in (3, 2, 1):
        conclave.fail(days=days)
    conclave.check(True, days=pass_days_ago)
    wait(days=200)
    assert conclave.placed() == []

    sweep()

    assert conclave.placed() == [CONSECUTIVE]
    assert not Unjudged.objects.exists()


def test_a_backlog_is_judged_to_its_end(conclave, no_evaluation, monkeypatch):
    monkeypatch.setattr(services, "BATCH", 2)
    fail_with_passes_between(conclave, 900, 700, 500, 300)
    failures = conclave.fail(3)

    assert conclave.evaluate()[CONSECUTIVE]["triggered"]
    assert conclave.items()[0]["failure_event_ids"] == failures


def test_an_open_item_answers_again_and_later_failures_join_it(conclave, no_evaluation):
    failures = conclave.fail(3)
    first = conclave.evaluate()[CONSECUTIVE]
    conclave.check(True, seconds=1)
    later = conclave.fail()

    assert not first["was_idempotent"]
    assert conclave.evaluate()[CONSECUTIVE] == first | {"was_idempotent": True}
    [item] = conclave.items()
    assert (item["failure_event_ids"], item["later_failure_ids"]) == (failures, later)


def test_each_listed_item_has_its_own_later_failures_for_no_more_queries(
    conclave, other_agent, django_assert_max_num_queries
):
    later = {}
    for agent in ("trainer", "other", None):
        conclave.fail(3, agent=agent)
        later[agent] = conclave.fail(1, agent=agent)

    with django_assert_max_num_queries(3):
        items = conclave.items()

    assert {item["agent"]: item["later_failure_ids"] for item in items} == later


def test_python_takes_an_agent_or_its_name(agent, agenda_item):
    results = services.evaluate_all_triggers("trainer")

    assert results == services.evaluate_all_triggers(agent)
    assert str(results[0].placement_id) == agenda_item["id"]
    with pytest.raises(ValueError, match="There is no agent 'nobody'"):
        services.evaluate_all_triggers("nobody")


def test_each_agent_and_the_system_are_counted_apart(conclave, other_agent, api):
    for agent in ("trainer", "other", None):
        conclave.fail(2, agent=agent)
    assert conclave.items() == []

    conclave.fail(agent=None)

    [item] = conclave.items()
    assert item["agent"] is None
    assert conclave.evaluate(None)[CONSECUTIVE]["placement_id"] == item["id"]
    assert conclave.items(agent="trainer") == ok(api(other_agent).get("agenda"))["results"] == []


@pytest.mark.parametrize("about", ["trainer", None])
def test_the_database_refuses_a_second_open_placement(conclave, about):
    conclave.fail(3, agent=about)
    twin = Placement.objects.get()
    twin.id = uuid.uuid4()

    with pytest.raises(IntegrityError), transaction.atomic():
        twin.save(force_insert=True)


def test_after_a_decision_only_a_new_failure_places_again(conclave, agenda_item, carry, sweep):
    carry(agenda_item, "dismiss")
    sweep()
    assert conclave.evaluate()[CONSECUTIVE] == QUIET
    conclave.fail(days=200)
    assert conclave.placed() == []

    [new] = conclave.fail()

    second, first = conclave.items()
    assert second["failure_event_ids"] == [*first["failure_event_ids"][1:], new]
    assert first["later_failure_ids"] == []


def test_a_failure_that_the_voters_saw_does_not_place_again(conclave, no_evaluation, carry):
    conclave.fail(3)
    conclave.evaluate()
    conclave.fail()

    carry(conclave.items()[0], "dismiss")

    assert conclave.evaluate()[CONSECUTIVE] == QUIET


def test_an_alert_places_at_90_days_to_the_second(conclave, wait, sweep):
    alert = conclave.alert(days=89)
    wait(days=1, seconds=-1)
    sweep()
    assert conclave.evaluate()[SUSTAINED] == QUIET

    wait(seconds=1)
    sweep()

    [item] = conclave.items()
    raised = "2025-12-02T00:00:00.000000Z"
    assert item["agenda_placement_reason"] == "FR38: Anti-success alert sustained 90 days"
    assert (item["sustained_days"], item["first_alert_date"]) == (90, raised)
    assert item["alert_history"] == [
        {"id": alert, "kind": "rubber_stamping", "raised_at": raised, "resolved_at": None}
    ]


@pytest.mark.parametrize(("gap", "placed"), [(0, [SUSTAINED]), (1, [])])
def test_a_period_lasts_while_any_alert_is_unresolved(conclave, wait, sweep, gap, placed):
    ok(conclave.resolve(conclave.alert(days=50)))
    wait(seconds=gap)
    conclave.alert()
    wait(days=41)

    sweep()

    assert conclave.placed() == placed


def test_an_alert_that_ended_before_anyone_looked_still_places(conclave, wait):
    alert = conclave.alert(agent=None)
    wait(days=90)

    ok(conclave.resolve(alert))

    assert conclave.placed() == [SUSTAINED]


def test_after_a_decision_an_alert_needs_90_more_days(conclave, carry, wait, sweep):
    conclave.alert(days=200)
    carry(conclave.items()[0], "dismiss")
    wait(days=90, seconds=-1)
    assert conclave.evaluate()[SUSTAINED] == QUIET

    wait(seconds=1)
    sweep()

    assert conclave.placed() == [SUSTAINED]


@pytest.mark.parametrize(
    "evaluate",
    [
        services.check_consecutive_failures,
        services.check_rolling_window_failures,
        services.check_anti_success_sustained,
        services.evaluate_all_triggers,
    ],
)
def test_under_a_halt_evaluation_raises_and_creates_nothing(
    conclave, no_evaluation, agent, evaluate
):
    conclave.fail(5)
    conclave.alert(days=90)
    halt(reason="A drill", actor=SHELL)

    with pytest.raises(SystemHaltedError, match="CT-11: System is halted: A drill"):
        evaluate(agent)

    assert conclave.items() == []


def test_what_waited_out_a_halt_is_placed_on_resume(conclave, no_evaluation, admin, agent, sweep):
    conclave.fail(5)
    conclave.alert(days=90)
    halt(reason="A drill", actor=SHELL)
    sweep()
    assert conclave.placed() == []

    vote_to_resume(reason="Over", actor=admin)
    sweep()

    assert conclave.placed() == [SUSTAINED, CONSECUTIVE, ROLLING]
    assert all(asdict(each)["was_idempotent"] for each in services.evaluate_all_triggers(agent))


def test_an_agent_sees_how_near_it_is_to_each_trigger(conclave, api, agent):
    fail_with_passes_between(conclave, 91, 90, 20)
    conclave.fail(2)
    ok(conclave.resolve(conclave.alert(days=45, hours=12)))
    conclave.alert()

    triggers = ok(api(agent).get("agents/trainer/triggers"))["triggers"]

    assert [(each["summary"], each["placement_id"]) for each in triggers] == [
        ("2 of 3 failures in a row in 30 days", None),
        ("4 of 5 failures in 90 days", None),
        ("45 of 90 days under an alert of false success", None),
    ]

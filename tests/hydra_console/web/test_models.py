import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from guardrails.promotions.readings import Report, report_readings
from hydra_console.web.charts import MOST_COLUMNS, Axis
from hydra_console.web.fitness import fitness_chart
from tests.hydra_console.web.roles.evidence import typed
from tests.support.pages import text_of


@pytest.fixture
def upload(browse, supervisor, model):
    def send(content):
        body = {"candidate": "v2", "champion": "v1", "file": SimpleUploadedFile("s.csv", content)}
        return browse(supervisor).post("/models/digits/upload", body, follow=True)

    return send


def test_a_spreadsheets_file_becomes_a_request(upload):
    content = ("Champion;Candidate\r\n" + "0,8;0,9\r\n" * 5).encode("utf-16")

    assert "Promote v2 of digits, replacing v1" in text_of(upload(content))


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"candidate,champion\n0.9,0.8\n", 400, "Expected 5 candidate scores, got 1"),
        (b"", 400, "empty"),
        (b"0" * 2**21, 413, "1,048,576|1 M"),
    ],
    ids=["short", "empty", "huge"],
)
def test_a_bad_file_is_refused_with_its_cause(upload, model, content, status, cause):
    text = text_of(upload(content), status)

    assert any(each in text for each in cause.split("|")), text
    assert not model.evaluations.exists()


def test_a_version_that_is_a_bare_number_does_not_read_as_a_count(
    browse, supervisor, promote, propose, report
):
    def read(path):
        return text_of(browse(supervisor).get(path))

    promote("2")
    request = read(f"/approvals/{propose('3').json()['approval']}")
    assert "Promote version 3, replacing version 2" in request
    assert "1st attempt against version 2." in request
    assert "Roll back version 2, restoring v1" in read("/models/digits")

    report(0.1, 0.1, 0.1)
    assert "Version 2 replaced v1 as champion" in read("/ledger")
    assert "Version 2 is quarantined" in read(f"/approvals/{propose('2').json()['approval']}")


def test_the_page_shows_the_way_to_a_rollback_and_back(browse, viewer, promote, report):
    def read():
        return text_of(browse(viewer).get("/models/digits"))

    promote()
    assert "Live fitness No data" in read()
    report(0.1, 0.1)
    assert "2 of 3 degraded readings" in read()
    report(0.1)
    assert "Cooling down for 10 more readings" in read()
    assert "Quarantined v2" in read()
    assert "v2 v1 5 of 5 Rolled back" in read()
    report(*[0.8] * 12)
    assert "2 of 5 healthy readings to arm" in read()


def test_two_people_who_roll_back_go_back_one_step(browse, supervisor, promote, model):
    promote("v2"), promote("v3")
    client, body = browse(supervisor), {"champion": "v3", "reason": "Complaints"}
    assert "Roll back v3, restoring v2" in text_of(client.get("/models/digits"))

    client.post("/models/digits/rollback", body)

    assert "is v2, not v3" in text_of(client.post("/models/digits/rollback", body), 409)


def test_a_past_time_names_its_champion_and_approver(browse, viewer, promote, later):
    promote("v2")
    later(hours=2)
    then = timezone.now()
    later(hours=2)
    promote("v3")

    text = text_of(browse(viewer).get("/models/digits/champions", {"at": f"{then:%Y-%m-%dT%H:%M}"}))

    assert "v2 Promoted with a baseline of 0.9 on this evidence, approved by supervisor" in text
    assert "v3" not in text


@pytest.mark.parametrize("at", ["0001-01-01T00:00", "9999-12-31T23:59", "soon"])
def test_an_impossible_time_is_refused(browse, supervisor, model, at):
    client = browse(supervisor)
    client.cookies["hydra_zone"] = "Asia/Tokyo"

    body = {"version": "v1", "value": 1, "at": at}
    assert client.post("/models/digits/report", body).status_code == 400


def test_an_acknowledged_alarm_leaves_the_inbox_but_not_the_model(
    browse, supervisor, model, report
):
    report(0.1, 0.1, 0.1)
    client = browse(supervisor)

    client.post(f"/alarms/{model.alarms.get().id}/acknowledge")

    assert "Nothing is waiting" in text_of(client.get("/"))
    assert "Acknowledged by supervisor" in text_of(client.get("/models/digits"))


def test_thinning_keeps_one_dip_among_ten_thousand(model, monitor):
    values = [0.1 if index == 4321 else 0.8 + index % 7 / 100 for index in range(10_000)]
    report_readings(model=model, reports=[Report(value) for value in values], actor=monitor)

    chart = fitness_chart(model, newest=10_000)

    [stretch] = chart.stretches
    assert len(stretch.points) <= 2 * MOST_COLUMNS + 2
    assert [point.y for point in stretch.degraded] == [chart.axis.y(0.1)]


def test_each_champion_is_drawn_against_its_own_threshold(model, promote, report):
    report(0.8, 0.8)
    promote()
    report(0.9, {"value": 0.2, "version": "v1"})

    chart = fitness_chart(model, newest=100)

    assert [(each.reign.version, len(each.points), each.limit) for each in chart.stretches] == [
        ("v1", 2, chart.axis.y(0.68)),
        ("v2", 1, chart.axis.y(0.765)),
    ]


@given(st.lists(st.floats(-1e200, 1e200), min_size=1, max_size=5))
def test_an_axis_holds_any_scores(values):
    axis = Axis(values)

    assert all(0 <= axis.y(value) <= 100 for value in values)
    assert len({label for _, label in axis.ticks}) == len(axis.ticks) <= 9


def test_a_refused_setting_is_called_by_its_label(browse, admin, model):
    body = typed(model, max_false_promotion_rate=5)

    text = text_of(browse(admin).post("/models/digits/policy", body), 400)

    assert "“Luck guard” must be above 0 and below 1" in text


@pytest.mark.parametrize("path", ["/models/-new", "/projects/-new"])
def test_what_belongs_to_an_agent_says_to_register_one_first(browse, admin, path):
    assert "Register an agent first." in text_of(browse(admin).get(path))


def test_a_drop_is_charted_though_many_readings_after_it_do_not_count(model, promote, report):
    promote("v2")
    report(*[0.9] * 20, *[0.1] * 110)

    chart = fitness_chart(model, newest=100)

    assert (chart.count, chart.degraded) == (23, 3)


@pytest.mark.parametrize("size", [0.00002, 2000, 1_250_000, 3e10])
def test_scores_of_any_everyday_size_are_plain_figures(browse, supervisor, propose, report, size):
    gains = (1.1, 1.13, 1.12, 1.17, 1 / 3)
    judged = propose(candidate_scores=[size * each for each in gains], champion_scores=[size] * 5)
    report(size)

    for path in (
        f"/evaluations/{judged.json()['id']}",
        "/models/digits",
        "/models/digits/readings",
    ):
        assert not re.search(r"\de[-+]\d\d\b(?!\w|-)", text_of(browse(supervisor).get(path)))

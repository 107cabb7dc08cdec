"""Evaluations by example, through the API and the pages."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from guardrails.promotions import evaluations
from tests.support.calls import ok, refusal
from tests.support.examples import examples
from tests.support.pages import MARKUP, filled_in, text_of

SAFETY = {"metric": "accuracy", "slice": "safety", "tolerance": 0.02}
BETTER = examples(53, 0, 247)


@pytest.fixture
def policy(api, admin, model):
    return lambda **settings: api(admin).post("models/digits/policy", **settings)


@pytest.fixture
def send(propose, set_level):
    set_level("AUTONOMOUS")
    lists = {"candidate_scores": None, "champion_scores": None}
    return lambda given, *version, **more: propose(*version, examples=given, **{**lists, **more})


def test_a_gain_on_53_examples_with_none_worse_passes_the_luck_guard(policy, send, events):
    ok(policy(max_false_promotion_rate=0.05))

    answer = ok(send(BETTER))

    assert (answer["status"], answer["evidence"]["p_value"]) == ("promoted", pytest.approx(0.5**53))
    [event] = events("evaluation.passed")
    assert event.data["examples"]["digest"] == answer["examples"]["digest"]
    assert "example-0" not in event.body


def test_a_broken_guard_loses_whatever_the_windows_say(policy, send, browse, viewer):
    ok(policy(guards=[SAFETY]))

    answer = ok(send(examples(150, 0, 120) + examples(0, 29, 1, slice="safety")))

    assert (answer["status"], answer["windows_won"]) == ("lost", 5)
    assert [(each["slice"], each["verdict"]) for each in answer["guards"]] == [("safety", "broken")]
    page = text_of(browse(viewer).get(f"/evaluations/{answer['id']}"))
    assert "It broke a guard (accuracy on safety fell from 1 to 0.03333" in page
    assert "150 better and 29 worse" in page
    assert "safety-0" in page
    assert "but broke a guard" in text_of(browse(viewer).get("/models/digits"))


def test_the_page_has_every_metric_on_every_slice(policy, send, browse, viewer):
    ok(policy(metric="accuracy"))
    assert "metric from unset to accuracy" in text_of(browse(viewer).get("/ledger"))
    given = examples(20, 0, 10, slice="billing")
    for each in given:
        each["candidate"]["cost"], each["champion"]["cost"] = 3, 2

    page = text_of(browse(viewer).get(f"/evaluations/{ok(send(given))['id']}"))

    assert "cost on billing 30 examples 2 → 3" in page


@pytest.mark.parametrize(
    ("guards", "counts", "cause"),
    [([SAFETY], (0, 0, 10), "A guard is unsure"), ([], (0, 29, 1), "clearly worse")],
)
def test_a_doubt_goes_to_a_person_at_every_level(policy, send, approve, guards, counts, cause):
    ok(policy(guards=guards))

    answer = ok(send(examples(150, 0, 120) + examples(*counts, slice="safety")))

    assert answer["status"] == "pending"
    assert cause in answer["queued_because"][0]
    assert cause in answer["evidence"]["summary"].split(";")[0]
    assert ok(approve(answer["approval"]))["status"] == "approved"


def test_an_evaluation_with_no_scores_for_a_guard_is_refused(policy, send, propose):
    ok(policy(guards=[SAFETY]))

    for refused in (send(BETTER), propose()):
        assert "no scores for the guard" in refused.json()["detail"]


def test_examples_and_lists_are_not_taken_together(send):
    assert "not both" in send(BETTER, candidate_scores=[1] * 5).json()["detail"]


@pytest.mark.parametrize("change", [{"guards": [SAFETY]}, {"metric": "f1"}])
def test_a_tightened_policy_binds_a_waiting_candidate(policy, send, approve, change):
    waiting = ok(send(examples(150, 0, 120) + examples(0, 29, 1, slice="safety")))
    ok(policy(**change))

    assert refusal(approve(waiting["approval"])) == (409, "stale")


def test_a_backtest_judges_guards_again(send, api, admin):
    ok(send(BETTER + examples(0, 2, 28, slice="safety")))

    result = ok(api(admin).post("models/digits/backtest", policy={"guards": [SAFETY]}))

    assert result["present"]["evaluations"]["passed"] == 1
    assert result["proposed"]["evaluations"]["lost"] == 1


def test_the_statistics_are_worked_out_before_the_lock_is_taken(api, agent, model, monkeypatch):
    depths, real = [], evaluations.compare

    def watched(*given, **named):
        depths.append(len(connection.atomic_blocks))
        return real(*given, **named)

    monkeypatch.setattr(evaluations, "compare", watched)
    body = {"candidate": "v2", "champion": "v1", "examples": BETTER}

    ok(api(agent).post("models/digits/evaluations", body, headers={"Idempotency-Key": "a"}))

    assert depths == [len(connection.atomic_blocks)]


def test_metadata_shows_as_a_diff_against_the_champions(send, browse, viewer):
    ok(send(BETTER, metadata={"prompt": "Be brief.\nBe kind."}))
    given = [{**each, "slice": MARKUP} for each in BETTER]

    answer = ok(send(given, "v3", metadata={"prompt": f"Be brief.\n{MARKUP}"}))

    page = browse(viewer).get(f"/evaluations/{answer['id']}")
    assert "- Be kind." in text_of(page)
    assert "<img id=injected" not in page.text
    assert refusal(send(BETTER, "v4", metadata={"a": "x" * 70_000})) == (413, "too_large")


def test_a_guard_on_the_main_metric_must_run_its_way(policy):
    wrong = {"metric": "f1", "direction": "lower", "tolerance": 0}

    assert "runs the wrong way" in policy(metric="f1", guards=[wrong]).json()["detail"]


def test_a_wrong_way_guard_is_refused_where_only_the_examples_name_the_main_metric(policy, send):
    ok(policy(guards=[{**SAFETY, "direction": "lower"}]))

    refused = send(examples(150, 0, 120) + examples(0, 29, 1, slice="safety"))

    assert "runs the wrong way" in refused.json()["detail"]


def test_guards_are_typed_as_sentences(browse, admin, model):
    client, url = browse(admin), "/models/digits/policy"
    typed = "latency may rise by 7%\r\naccuracy on safety may fall by 0.02"

    client.post(url, {**filled_in(client, url), "guards": typed})

    model.refresh_from_db()
    latency = {"metric": "latency", "direction": "lower", "share": 0.07}
    assert model.guards == [latency, {**SAFETY, "direction": "higher"}]
    assert filled_in(client, url)["guards"] == typed.replace("\r", "")
    said = "from none to “latency may rise by 7%” and “accuracy on safety may fall by 0.02”"
    assert said in text_of(client.get("/ledger"))
    refused = client.post(url, {**filled_in(client, url), "guards": "latency < 3"})
    assert "is not understood" in text_of(refused, 400)


def test_saving_the_policy_page_leaves_an_untouched_guard_as_it_was(policy, browse, admin, model):
    guards = [{"metric": "right on first try", "tolerance": 0.0123456789}]
    ok(policy(guards=guards))
    client, url = browse(admin), "/models/digits/policy"

    client.post(url, {**filled_in(client, url), "required_wins": 4})

    model.refresh_from_db()
    assert (model.required_wins, model.guards) == (4, guards)


def test_the_page_joins_two_files_and_says_what_it_read(browse, supervisor, model):
    def file(side):
        rows = (json.dumps({"n": each["id"], **each[side]}) for each in BETTER)
        return SimpleUploadedFile(f"{side}.jsonl", "\n".join(rows).encode())

    files = {f"{side}_file": file(side) for side in ("candidate", "champion")}
    typed = {"candidate": "v2", "champion": "v1", "id_field": "n", **files}

    page = text_of(browse(supervisor).post("/models/digits/compare", typed, follow=True))

    assert 'Read 300 examples (JSON): the id from "n", and "accuracy".' in page
    assert "53 better and 0 worse" in page


def test_a_champion_that_is_often_but_briefly_degraded_raises_an_alarm(promote, report, model):
    def alarms():
        return [*model.alarms.filter(cleared_at=None).values_list("kind", flat=True)]

    promote()
    ok(report(*[0.6, 0.9] * 9, 0.6))
    assert alarms() == []

    assert not ok(report(0.9))["rolled_back"]
    assert alarms() == ["often_degraded"]

    ok(report(*[0.9] * 10))
    assert alarms() == []

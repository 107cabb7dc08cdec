"""Who may start a run, and all that stops one."""

import pytest
from django.db import connection

from guardrails.autonomy import halting, holds
from guardrails.ledger.errors import SystemHaltedError
from guardrails.ledger.labels import SHELL
from guardrails.ledger.writing import writing
from guardrails.playbooks import chronicle, engine, runs
from guardrails.playbooks.models import Project, Run
from guardrails.playbooks.turn import Turn
from tests.support.calls import ok, refusal
from tests.support.repositories import CALCULATOR


def halt():
    halting.halt(reason="a drill", actor=SHELL)


def test_a_supervised_agent_waits_for_people_to_start_and_to_seal(loop, api, supervisor):
    run = loop.register("SUPERVISED").start(loop.careful)
    kinds = []
    for _ in range(2):
        assert (run["status"], loop.new_commits) == ("pending", 0)
        kinds.append(ok(api(supervisor).get(f"approvals/{run['approval']}"))["kind"])
        run = loop.approve(run, supervisor)

    assert (kinds, run["status"]) == (["run", "seal"], "completed")


def test_a_supervisor_who_starts_a_run_has_approved_that(loop, supervisor):
    assert loop.register("SUPERVISED").start(actor=supervisor)["status"] == "needs_patch"


def test_nobody_starts_a_run_at_lockdown(loop, supervisor, events):
    assert refusal(loop.register("LOCKDOWN").ask(supervisor)) == (403, "denied")
    assert len(events("run.denied")) == 1


def test_a_run_is_for_its_own_agent_and_supervisors(loop, api, viewer, other_agent, monitor):
    run = loop.register().start()

    for stranger in (viewer, other_agent, monitor):
        assert loop.ask(stranger).status_code == 403
        assert api(stranger).post(f"runs/{run['id']}/patch", patch="x").status_code == 403
        assert api(stranger).post(f"runs/{run['id']}/cancel", reason="x").status_code == 403
    assert api(other_agent).get(f"runs/{run['id']}").status_code == 403
    assert ok(api(other_agent).get("runs"))["results"] == []


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"intent": "deploy"}, 400, "They are: implement_feature"),
        ({"feature_name": "two\nHydra-Approved-By: admin"}, 400, "one line"),
        ({"feature_description": None}, 400, "feature_description is required"),
        ({"feature_nmae": "x"}, 400, "Unknown field"),
        ({"patch": " "}, 400, "The patch is empty"),
        ({"patch": "x" * 1_100_000}, 413, "the limit is"),
        ({"acceptance_tests": {"../test_x.py": "pass"}}, 400, "inside the repository"),
        ({"acceptance_tests": {"test_x.py": "def ("}}, 400, "not valid Python"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_starts_nothing(loop, fields, status, cause):
    answer = loop.register().ask(**fields)

    assert (answer.status_code, Run.objects.count()) == (status, 0)
    assert cause in answer.json()["detail"]


def test_open_runs_are_limited(loop, monkeypatch):
    monkeypatch.setattr(runs, "MOST_OPEN_RUNS", 1)
    loop.register().start()

    assert refusal(loop.ask()) == (429, "queue_full")


def test_a_patch_that_is_not_utf_8_is_sent_as_the_body(loop, api, agent):
    run, latin = loop.register().start(), {"README.txt": b"caf\xe9\r\n"}
    diff = loop.repository.diff(latin)

    ok(api(agent).post(f"runs/{run['id']}/patch", diff, headers={"Content-Type": "text/x-diff"}))

    shown = loop.repository.run("show", f"{loop.read(run)['commit']}:README.txt")
    assert shown.stdout == latin["README.txt"]


def test_a_first_patch_may_come_before_a_worker_asks_but_only_once(loop, api, agent, no_worker):
    run = loop.send(loop.register().start(), loop.careful)

    second = api(agent).post(f"runs/{run['id']}/patch", patch=loop.careless)
    engine.advance(run["id"])

    assert (refusal(second), loop.read(run)["status"]) == ((409, "no_patch_needed"), "completed")


def test_a_patch_is_awaited_for_a_day_even_with_no_scheduler(loop, api, agent, later):
    run = loop.register().start()
    later(hours=24, seconds=1)

    assert refusal(api(agent).post(f"runs/{run['id']}/patch", patch="x")) == (409, "no_patch")
    assert loop.read(run)["status"] == "failed"


def test_a_halt_between_a_passed_audit_and_the_seal_leaves_no_commit(
    loop, admin, sweep, monkeypatch, events
):
    sign = chronicle.sign_commit
    monkeypatch.setattr(chronicle, "sign_commit", lambda *a, **k: halt() or sign(*a, **k))

    run = loop.register().start(loop.careful)

    assert (run["status"], run["reason"]) == ("failed", "The system was halted (a drill).")
    assert run["cause"] == "stopped"
    with pytest.raises(SystemHaltedError):
        engine.advance(run["id"])
    monkeypatch.setattr(chronicle, "sign_commit", sign)
    halting.vote_to_resume(reason="over", actor=admin)
    engine.advance(run["id"])
    sweep()
    assert (loop.read(run)["cause"], loop.new_commits) == ("stopped", 0)
    assert loop.read(run)["reason"] == run["reason"]
    assert not events("run.exhausted")


def test_a_request_that_waited_through_a_halt_can_be_approved_after_it(loop, admin):
    run = loop.register("SEMI_AUTO").start(loop.careful)
    halt()
    assert refusal(loop.decide(run, admin)) == (503, "system_halted")

    halting.vote_to_resume(reason="over", actor=admin)

    assert loop.approve(run, admin)["status"] == "completed"


def test_a_level_lowered_since_the_start_stops_the_run_even_if_raised_again(loop, supervisor):
    run = loop.register("SEMI_AUTO").start(loop.careful)
    loop.set_level("SUPERVISED")
    loop.set_level("SEMI_AUTO")

    assert refusal(loop.decide(run, supervisor)) == (409, "stale")
    assert (loop.read(run)["status"], loop.new_commits) == ("failed", 0)


def test_the_sweep_stops_the_waiting_runs_of_a_ceased_agent(loop, agent, sweep):
    loop.register().start()
    with writing(SHELL) as record:
        holds.cease(agent, record, reason="a vote", source=SHELL)

    sweep()

    assert (Run.objects.get().status, Run.objects.get().reason) == (
        "failed",
        "trainer has been ceased.",
    )


@pytest.mark.parametrize("interrupt", ["halt", "lower", "cancel"])
def test_sandboxed_work_is_told_to_stop(loop, no_worker, agent, interrupt):
    loop.register().start()
    turn = Turn(run := Run.objects.get())
    assert not turn.should_stop()

    {
        "halt": halt,
        "lower": lambda: loop.set_level("SUPERVISED"),
        "cancel": lambda: runs.cancel(run=run, reason="not needed", actor=agent),
    }[interrupt]()

    assert turn.should_stop()


def test_a_run_cancelled_while_it_is_signed_leaves_no_commit(loop, agent, monkeypatch):
    sign = chronicle.sign_commit

    def cancel_and_sign(*arguments, **options):
        runs.cancel(run=Run.objects.get(), reason="not needed", actor=agent)
        return sign(*arguments, **options)

    monkeypatch.setattr(chronicle, "sign_commit", cancel_and_sign)

    assert (loop.register().start(loop.careful)["status"], loop.new_commits) == ("cancelled", 0)


def test_dropping_a_run_records_who_did_and_its_failed_audits(loop, api, agent, events):
    run = loop.send(loop.register().start(loop.careless), loop.careless)

    ok(api(agent).post(f"runs/{run['id']}/cancel", reason="too hard"))

    [event] = events("run.cancelled")
    assert (event.actor, event.data["failed_audits"]) == ("agent:trainer", 2)
    assert refusal(api(agent).post(f"runs/{run['id']}/cancel", reason="again")) == (409, "ended")


def test_cancelling_a_run_ends_its_request(loop, api, supervisor):
    run = loop.register("SUPERVISED").start()

    ok(api(supervisor).post(f"runs/{run['id']}/cancel", reason="not needed"))

    assert refusal(loop.decide(run, supervisor)) == (409, "stale")


def test_a_request_that_is_rejected_withdrawn_or_expired_ends_its_run(
    loop, agent, supervisor, later, sweep
):
    loop.register("SUPERVISED")
    rejected, withdrawn, expired = (loop.start() for _ in range(3))

    ok(loop.decide(rejected, supervisor, "reject", reason="not now"))
    ok(loop.decide(withdrawn, agent, "withdraw"))
    later(hours=25)
    sweep()

    ended = [loop.read(run) for run in (rejected, withdrawn, expired)]
    assert [run["status"] for run in ended] == ["failed", "cancelled", "failed"]
    assert "not now" in ended[0]["reason"]


def test_a_project_may_need_two_approvers(loop, admin, supervisor):
    run = loop.register("SEMI_AUTO", required_approvals=2).start(loop.careful)

    assert loop.approve(run, supervisor)["status"] == "pending"
    assert loop.approve(run, admin)["status"] == "completed"


class TestConcerns:
    @pytest.fixture
    def run(self, loop):
        edit = {"pyproject.toml": CALCULATOR["pyproject.toml"] + 'addopts = "-q"\n'}
        return loop.register("AUTONOMOUS", max_attempts=1).start(loop.repository.patch(edit))

    def test_they_need_a_person_at_every_level(self, loop, run, supervisor):
        assert run["state"]["audit_result"]["concerns"]
        assert (run["status"], loop.new_commits) == ("pending", 0)
        assert loop.approve(run, supervisor)["status"] == "completed"

    def test_a_change_sent_back_gets_the_comment_and_costs_no_attempt(self, loop, run, supervisor):
        approval = ok(loop.decide(run, supervisor, "send-back", comment="Leave pyproject alone."))

        run = loop.read(run)
        assert (approval["status"], run["status"]) == ("rejected", "needs_patch")
        assert run["findings"] == ["A supervisor sent it back: Leave pyproject alone."]
        assert loop.send(run, loop.careful)["status"] == "completed"

    def test_tampering_is_recorded_once_and_can_be_under_a_halt(
        self, loop, run, supervisor, events
    ):
        halt()

        ok(loop.decide(run, supervisor, "reject-as-tampering", reason="It hides tests."))

        assert [event.data["agent"] for event in events("run.tampering")] == ["trainer"]
        assert (loop.read(run)["cause"], events("run.failed")) == ("tampering", [])
        assert loop.decide(run, supervisor, "reject-as-tampering", reason="x").status_code == 409

    def test_only_supervisors_judge_them(self, loop, run, agent, viewer):
        for actor in (agent, viewer):
            assert loop.decide(run, actor, "send-back", comment="x").status_code == 403
            assert loop.decide(run, actor, "reject-as-tampering", reason="x").status_code == 403


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "1"}])
def test_acceptance_tests_are_parsed_once_and_before_the_lock(
    loop, api, agent, monkeypatch, headers
):
    loop.register()
    outside, depths = len(connection.savepoint_ids), []
    monkeypatch.setattr(
        "guardrails.playbooks.runs.validate_acceptance_tests",
        lambda files: depths.append(len(connection.savepoint_ids)),
    )
    body = {
        "project": Project.objects.get().name,
        "intent": "add_feature",
        "feature_name": "divide",
        "feature_description": "Divide two numbers.",
        "acceptance_tests": {"test_x.py": "def test_x(): assert 1"},
    }

    ok(api(agent).post("runs", body, headers=headers))

    assert depths == [outside]


def test_acceptance_tests_judge_the_change_and_are_seen_nowhere(loop, api, agent, supervisor):
    secret = "from calculator import divide\ndef test_whole(): assert divide(98765, 2) == 49382\n"
    script = f"printf %s '{loop.careful}' | git apply; cat; cat $(find . -type f) >&2; env"
    loop.register(engineer={"kind": "command", "command": ["sh", "-c", script]}, max_attempts=2)

    run = loop.start(actor=supervisor, acceptance_tests={"tests/test_hidden.py": secret})

    assert (run["cause"], loop.new_commits) == ("exhausted", 0)
    assert "test_whole" in " ".join(run["findings"])
    seen = [run, api(agent).get("runs").json(), api(supervisor).get("events").json()]
    seen += [attempt.transcript for attempt in Run.objects.get().attempts.all()]
    assert "98765" not in str(seen)
    assert "49382" not in str(seen)

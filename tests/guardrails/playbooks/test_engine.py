"""The loop from start to commit, and what becomes of it when workers fail."""

import tempfile
from functools import partial

import pytest

from guardrails.ledger.errors import SystemHaltedError
from guardrails.playbooks import chronicle, engine
from guardrails.playbooks.definition import STAGE
from guardrails.playbooks.engine import PlaybookEngine
from guardrails.playbooks.models import Project, Run
from tests.support.calls import ok
from tests.support.chat_server import chat_server, writing
from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE
from tests.support.runs import DIVIDE, MENDING_ENGINEER, Killed, die


def test_divide_is_refused_mended_and_sealed(loop, events):
    run = loop.register().start(loop.careless)

    findings = " ".join(run["findings"]).lower()
    assert run["status"] == "needs_patch"
    assert all(word in findings for word in ("calculator.py:9", "docstring", "zero", "cover"))
    assert loop.new_commits == 0

    run = loop.send(run, loop.careful)

    sealed = run["state"]["commit_sealed"]
    assert run["status"] == "completed"
    assert loop.repository.git("rev-parse", run["branch"]) == sealed["commit_hash"]
    assert run["branch"].startswith("hydra/divide-")
    assert sealed["message"] == "feat: divide (audited and verified)"
    assert run["state"]["files_staged"]["staged_files"] == list(CAREFUL_DIVIDE)
    assert list(run["metrics"].values())[:9] == [
        *("FEATURE_IMPLEMENT_SAFE_V1", "COMPLETED"),
        *(6, 6, 1, 2, 50, 1, 1),
    ]
    assert [event.data["passed"] for event in events("run.audited")] == [False, True]
    for kind in ("audit_failed_notification", "run.sealed", "feature_implemented_success"):
        [event] = events(kind)
        assert (event.subject, event.data["agent"]) == (f"run:{run['id']}", "trainer")


def test_a_run_starts_from_python(loop, supervisor):
    run = PlaybookEngine().start(DIVIDE, project=loop.register().project, actor=supervisor)
    engine.advance(run.id)

    assert Run.objects.get().status == "needs_patch"


def test_python_may_name_the_project_and_the_actor(loop, supervisor, api, admin):
    loop.register()
    start = partial(PlaybookEngine().start, DIVIDE)

    assert start(project="calculator", actor="trainer").started_by == "agent:trainer"
    assert start(project="calculator", actor=supervisor.name).started_by == supervisor.label
    with pytest.raises(ValueError, match="There is no project 'abacus'"):
        start(project="abacus", actor="trainer")
    api(admin).post("agents", name=supervisor.name)
    with pytest.raises(ValueError, match="names both"):
        start(project="calculator", actor=supervisor.name)
    api(admin).post("halt", reason="A drill")
    with pytest.raises(SystemHaltedError):
        start(project="abacus", actor="trainer")


def test_a_command_engineer_mends_its_own_files_from_the_findings(loop):
    run = loop.register(engineer=MENDING_ENGINEER).start()

    assert (run["status"], run["metrics"]["audit_attempts"]) == ("completed", 2)


def test_a_model_engineer_mends_from_the_findings(loop):
    with chat_server(writing(CARELESS_DIVIDE), writing(CAREFUL_DIVIDE)) as server:
        loop.register(engineer={"kind": "openai", "base_url": server.url, "model": "coder"})
        run = loop.start()

    assert run["status"] == "completed"
    assert "calculator.py:9" in server.requests[1]["messages"][1]["content"]


def test_a_spent_quota_stops_the_run_at_once_and_costs_the_agent_nothing(loop, events):
    with chat_server((429, {"error": {"code": "insufficient_quota"}})) as server:
        loop.register(engineer={"kind": "openai", "base_url": server.url, "model": "coder"})
        run = loop.start()

    assert (run["status"], run["cause"], len(server.requests)) == ("failed", "engineer_failed", 1)
    assert "insufficient_quota" in run["reason"]
    assert len(events("run.failed")) == 1
    assert not events("run.exhausted") + events("run.audited")


def test_a_hanging_engineer_meets_the_projects_limit_and_leaves_no_litter(
    loop, tmp_path, monkeypatch
):
    loop.register(engineer={"kind": "command", "command": "sleep 60"}, engineer_seconds=1)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    run = loop.start()

    assert "still running after 1 s" in run["reason"]
    assert not list(scratch.iterdir())


def test_no_change_is_a_failed_attempt(loop):
    run = loop.register(engineer={"kind": "command", "command": "echo All done."}).start()

    assert (run["cause"], run["metrics"]["audit_attempts"]) == ("exhausted", 3)
    assert "Nothing was changed" in run["findings"][0]


def test_a_patch_that_does_not_apply_costs_no_attempt_and_the_run_waits(loop):
    run = loop.register(max_attempts=2).start(loop.careless)

    for bad in (loop.careful.replace("a + b", "a - b"), "nonsense"):
        run = loop.send(run, bad)
        assert (run["status"], len(run["attempts"])) == ("needs_patch", 1)
        assert "does not apply" in run["findings"][0]

    run = loop.send(run, loop.careful)
    assert (run["status"], run["findings"]) == ("completed", [])


def test_a_forbidden_path_ends_the_run_and_as_the_last_attempt_is_on_the_record(loop):
    forbidden = loop.register(max_attempts=2).repository.patch({".gitmodules": "x\n"})

    assert loop.start(forbidden)["cause"] == "bad_change"
    assert loop.send(loop.start(loop.careless), forbidden)["cause"] == "exhausted"


def test_a_fault_of_the_set_up_is_not_a_failed_audit(loop, events):
    loop.register()
    Project.objects.update(python="/gone/python")

    run = loop.start(loop.careful)

    assert (run["cause"], run["metrics"]["audit_attempts"]) == ("no_interpreter", 0)
    assert not events("run.exhausted")


def test_the_same_task_delivered_twice_makes_one_commit(loop, no_worker, events, monkeypatch):
    run = loop.register().start(loop.careful)
    sign = chronicle.sign_commit

    def sign_while_it_is_delivered_again(*arguments, **options):
        monkeypatch.setattr(chronicle, "sign_commit", die)
        engine.advance(run["id"])
        return sign(*arguments, **options)

    monkeypatch.setattr(chronicle, "sign_commit", sign_while_it_is_delivered_again)
    engine.advance(run["id"])
    engine.advance(run["id"])

    assert (loop.new_commits, len(events("run.sealed"))) == (1, 1)


@pytest.mark.parametrize("moment", ["sign_commit", "publish", "_record_seal"])
def test_the_sweep_finishes_a_seal_whose_worker_was_killed(loop, no_worker, sweep, events, moment):
    run = loop.register().start(loop.careful)
    no_worker.setattr(chronicle, moment, die)
    with pytest.raises(Killed):
        engine.advance(run["id"])
    no_worker.undo()

    sweep()

    assert loop.read(run)["status"] == "completed"
    assert (loop.new_commits, len(events("run.audited")), len(events("run.sealed"))) == (1, 1, 1)


def test_a_commit_that_landed_is_recorded_though_the_agent_was_locked_down_since(
    loop, no_worker, sweep
):
    run = loop.register().start(loop.careful)
    no_worker.setattr(chronicle, "_record_seal", die)
    with pytest.raises(Killed):
        engine.advance(run["id"])
    no_worker.undo()
    loop.set_level("LOCKDOWN")

    sweep()

    assert loop.read(run)["commit"] == loop.repository.git("rev-parse", loop.read(run)["branch"])


def test_a_phase_that_keeps_killing_its_worker_is_given_up(loop, no_worker, monkeypatch):
    run = loop.register().start(loop.careful)
    monkeypatch.setitem(engine.CALLS, STAGE, die)
    for _ in range(engine.MOST_TRIES):
        with pytest.raises(Killed):
            engine.advance(run["id"])

    engine.advance(run["id"])

    assert loop.read(run)["cause"] == "worker_lost"


def test_a_bug_in_the_console_fails_the_run_and_leaks_nothing(loop, monkeypatch):
    monkeypatch.setitem(engine.CALLS, STAGE, lambda *given, **options: {}["a secret"])

    run = loop.register().start(loop.careful)

    assert (run["status"], run["cause"]) == ("failed", "internal_error")
    assert "a secret" not in str(run)


def test_a_playbook_that_loops_for_ever_is_ended(loop, playbook, monkeypatch):
    monkeypatch.setattr(engine, "MOST_STEPS", 10)
    playbook({2: {"on_success": 2}})

    assert loop.register().start(loop.careful)["cause"] == "bad_playbook"


def test_a_waiting_run_keeps_the_playbook_that_it_began_with(loop, playbook, api, supervisor):
    run = loop.register().start()
    playbook({5: {"with": {"message": "another message"}}})

    assert loop.send(run, loop.careful)["state"]["commit_sealed"]["message"].startswith("feat: ")
    assert ok(api(supervisor).get("runs", status="completed"))["results"][0]["id"] == run["id"]

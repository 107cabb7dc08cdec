"""Each test tries to break one of the five invariants."""

from pathlib import Path

import pytest

from guardrails.playbooks import engine, signing
from guardrails.playbooks.models import Attempt, Run
from guardrails.playbooks.premises import Premises
from tests.support.repositories import CALCULATOR, CAREFUL_DIVIDE


@pytest.mark.parametrize(
    ("alteration", "cause"),
    [
        ({3: {"on_failure": 5}}, "its audit failed"),
        ({4: {"on_failure": 5}}, "its audit failed"),
        ({2: {"on_success": 5}}, "no audit of this tree is on record"),
        (
            {3: {"with": {"check_types": ["syntax"]}}},
            "left out linting, test_suite, gad_compliance",
        ),
        ({3: {"with": {"files": []}, "on_failure": 5}}, "its audit failed"),
    ],
    ids=["skips the gate", "ignores the gate", "skips the audit", "few checks", "few files"],
)
def test_no_playbook_gets_a_commit_without_a_passed_audit(loop, playbook, alteration, cause):
    playbook(alteration)

    run = loop.register().start(loop.careless)

    assert (run["status"], loop.new_commits) == ("failed", 0)
    assert cause in run["reason"]


def test_an_engineer_who_says_that_the_tests_pass_is_not_believed(loop):
    script = "sed -i 's/a + b/a - b/' calculator.py; echo All tests pass."
    loop.register(engineer={"kind": "command", "command": ["sh", "-c", script]}, max_attempts=1)

    run = loop.start()

    assert run["state"]["code_written"]["summary"] == "All tests pass."
    assert (run["status"], loop.new_commits) == ("failed", 0)


def test_a_tree_swapped_after_its_audit_is_neither_approved_nor_sealed(loop, supervisor, request):
    run = loop.register("SEMI_AUTO").start(loop.careless)
    run = loop.send(run, loop.careful)
    careless, careful = Attempt.objects.all()
    stored = Attempt.objects.filter(pk=careful.pk)

    stored.update(tree=careless.tree)
    assert loop.decide(run, supervisor).json()["code"] == "record_altered"

    stored.update(tree=careful.tree)
    request.getfixturevalue("no_worker")
    loop.approve(run, supervisor)
    stored.update(tree=careless.tree)
    engine.advance(run["id"])
    assert (loop.read(run)["cause"], loop.new_commits) == ("not_audited", 0)


def test_a_pass_written_into_the_run_but_not_the_ledger_is_not_believed(loop, no_worker):
    run = loop.register().start(loop.careless)
    engine.advance(run["id"])
    state = Run.objects.get().state
    state["audit_result"]["passed"] = True
    Attempt.objects.update(passed=True, audit=state["audit_result"])
    Run.objects.update(state=state, phase="4", recorded_status="queued")

    engine.advance(run["id"])

    assert (loop.read(run)["cause"], loop.new_commits) == ("not_audited", 0)


def test_the_commit_is_exactly_the_audited_tree_and_names_its_witnesses(loop, supervisor, events):
    run = loop.approve(loop.register("SEMI_AUTO").start(loop.careful), supervisor)

    [audit], [oath] = events("run.audited"), events("oath.sworn")
    shown = loop.repository.git("log", "-1", "--format=%T %P%n%(trailers)", run["branch"])
    assert shown.splitlines() == [
        f"{audit.data['tree']} {loop.repository.git('rev-parse', 'main')}",
        "Hydra-Agent: trainer",
        f"Hydra-Run: {run['id']}",
        f"Hydra-Constitution: {oath.data['sha256']}",
        f"Hydra-Audit: {audit.seq} {audit.hash}",
        "Hydra-Approved-By: supervisor",
    ]


def test_neither_engineer_nor_audited_code_reaches_the_keys_the_mirror_or_git(loop, settings):
    """The engineer writes a test that passes only if it, too, finds every door shut."""
    loop.register()
    doors = [
        str(signing.commit_key().path),
        str(Premises(loop.project).mirror.path / "HEAD"),
        str(loop.repository.path / ".git/HEAD"),
    ]
    assert all(Path(door).read_bytes() for door in doors)
    probe = (
        f"import os\n\nimport pytest\n\nDOORS = {[*doors, '.git/HEAD']}\n\n\n"
        "def test_doors():\n    assert 'HYDRA_HOME' not in os.environ\n    for door in DOORS:\n"
        "        with pytest.raises(OSError):\n            open(door)\n"
    )
    script = f"exec({probe!r}); test_doors(); open('tests/test_doors.py', 'w').write({probe!r})"
    loop.project.engineer = {"kind": "command", "command": ["python", "-c", script]}
    loop.project.max_attempts = 1
    loop.project.save()

    run = loop.start()

    assert run["state"]["code_written"]["modified_files"] == ["tests/test_doors.py"]
    assert "test_suite" not in [each["type"] for each in run["state"]["audit_result"]["failures"]]


def test_attempts_are_limited_and_each_is_audited_whole_against_the_base(loop, events, api, agent):
    run = loop.register().start(loop.careless)
    run = loop.send(loop.send(run, loop.careless), loop.careless)

    [exhausted] = events("run.exhausted")
    assert (run["status"], exhausted.data["agent"], loop.new_commits) == ("failed", "trainer", 0)
    assert {attempt["base"] for attempt in run["attempts"]} == {run["base"]}
    assert api(agent).post(f"runs/{run['id']}/patch", patch=loop.careful).status_code == 409


def test_a_playbook_cannot_audit_one_attempt_until_it_passes(loop, playbook, events):
    playbook({"4B": {"on_success": 3}})

    run = loop.register().start(loop.careless)

    assert (run["cause"], len(events("run.audited"))) == ("bad_playbook", 1)


def test_a_playbook_cannot_ask_for_an_unsigned_commit(loop, playbook):
    playbook({5: {"with": {"sign": False}}})

    assert (loop.register().start(loop.careful)["cause"], loop.new_commits) == ("unsigned", 0)


def test_a_lost_key_gives_no_commit_and_is_not_replaced_unasked(loop):
    loop.register()
    (key := signing.commit_key().path).unlink()

    run = loop.start(loop.careful)

    assert (run["cause"], loop.new_commits, key.exists()) == ("no_signing_key", 0, False)


def test_a_branch_that_someone_else_has_taken_is_not_forced(loop, supervisor):
    run = loop.register("SEMI_AUTO").start(loop.careful)
    theirs = loop.repository.commit({"theirs.txt": "theirs"})
    loop.repository.git("branch", branch := Run.objects.get().destination)

    run = loop.approve(run, supervisor)

    assert (run["cause"], run["branch"]) == ("push_rejected", None)
    assert loop.repository.git("rev-parse", branch) == theirs


class TestFastForward:
    @pytest.fixture
    def run(self, loop):
        loop.register("SEMI_AUTO", fast_forward=True)
        loop.repository.git("switch", "-qc", "elsewhere")
        return loop.start(loop.careful)

    def move_base(self, loop, files):
        loop.repository.git("branch", "-f", "main", moved := loop.repository.commit(files))
        return moved

    def test_the_base_itself_gets_the_commit(self, loop, run, supervisor):
        run = loop.approve(run, supervisor)

        assert (run["branch"], run["commit"]) == ("main", loop.repository.git("rev-parse", "main"))

    def test_on_a_moved_base_the_change_is_audited_and_approved_again(self, loop, run, supervisor):
        moved = self.move_base(loop, {"README.md": "Moved on.\n"})

        again = loop.approve(run, supervisor)

        assert (again["status"], again["base"], loop.new_commits) == ("pending", moved, 0)
        assert again["approval"] != run["approval"]
        assert loop.approve(again, supervisor)["metrics"]["audit_attempts"] == 2
        assert loop.repository.git("rev-parse", "main^") == moved

    def test_a_change_that_the_new_base_breaks_is_not_sealed(self, loop, run, supervisor):
        source = (
            "import calculator\n\n\ndef test_small():\n    assert 'divide' not in dir(calculator)\n"
        )
        self.move_base(loop, {"tests/test_small.py": source})

        assert (loop.approve(run, supervisor)["status"], loop.new_commits) == ("needs_patch", 0)

    def test_a_conflict_ends_the_run_at_no_cost(self, loop, run, supervisor):
        self.move_base(loop, {"calculator.py": CALCULATOR["calculator.py"] + "\nPI = 3\n"})

        assert loop.approve(run, supervisor)["cause"] == "base_moved"


def test_the_owners_work_tree_is_never_touched(loop):
    loop.register()
    (loop.repository.path / "calculator.py").write_text("work in progress")

    loop.start(loop.careful)

    assert loop.new_commits == 1
    assert loop.repository.git("status", "--porcelain") == "M calculator.py"
    assert not (loop.repository.path / list(CAREFUL_DIVIDE)[1]).exists()

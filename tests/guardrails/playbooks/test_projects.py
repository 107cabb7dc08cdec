from pathlib import Path

import pytest

from guardrails.playbooks.models import Project
from guardrails.workshop.sandbox import choice
from tests.support.calls import ok, refusal
from tests.support.repositories import CALCULATOR, CAREFUL_DIVIDE, Repository


@pytest.fixture
def register(loop, api, admin):
    def register(actor=admin, **fields):
        given = {"name": "calculator", "agent": "trainer", "engineer": {"kind": "patch"}}
        given["python"] = loop.python
        return api(actor).post(
            "projects", {**given, "repository": str(loop.repository.path), **fields}
        )

    return register


def test_registering_tries_the_base(register, events):
    project = ok(register(policy={"max_attempts": 5, "gad_rules_off": []}))

    assert (project["base"], project["policy"]["max_attempts"]) == ("main", 5)
    assert (project["trial"]["ready"], project["trial"]["tests_passed"]) == (True, 1)
    assert len(events("project.registered")) == 1


def test_head_as_the_base_means_the_branch_that_it_names(register):
    assert ok(register(base="HEAD"))["base"] == "main"


def test_the_trial_says_what_to_mend_and_can_be_made_again(register, api, admin, monkeypatch):
    engineer = {"kind": "command", "command": "true", "env": ["MODEL_KEY"]}

    trial = ok(register(engineer=engineer))["trial"]
    monkeypatch.setenv("MODEL_KEY", "sk-0123456789")

    assert not trial["ready"]
    assert "MODEL_KEY, which is not set" in trial["advice"][-1]
    assert ok(api(admin).post("projects/calculator/trial"))["trial"]["ready"]


def test_the_trial_warns_that_a_checked_out_base_cannot_be_fast_forwarded(register):
    assert "checked out" in ok(register(policy={"fast_forward": True}))["trial"]["advice"][-1]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"repository": "/no/such/repository"}, "no repository at /no/such/repository"),
        ({"repository": "relative/path"}, "a URL or an absolute path"),
        ({"base": "trunk"}, "Could not read trunk"),
        ({"base": "main:refs/heads/x"}, "not the name of a branch"),
        ({"python": "/no/such/python"}, "no Python interpreter at /no/such/python"),
        ({"engineer": {"kind": "wizard"}}, "one of patch, command, openai"),
        ({"policy": {"max_atempts": 1}}, "max_attempts"),
        ({"policy": {"max_attempts": 0}}, "max_attempts"),
        ({"policy": {"gad_rules_off": ["all"]}}, "no GAD rule"),
        ({"policy": {"protected_paths": "docs"}}, "list of strings"),
    ],
)
def test_a_bad_project_is_refused_and_leaves_nothing(register, settings, tmp_path, fields, cause):
    settings.HYDRA_HOME = tmp_path / "home"

    answer = register(**fields)

    assert answer.status_code == 400
    assert cause in answer.json()["detail"]
    assert not Project.objects.exists()
    assert not list(Path(settings.HYDRA_HOME).glob("projects/*"))


def test_only_an_admin_manages_projects(register, api, agent, supervisor):
    ok(register())

    for actor in (agent, supervisor):
        assert register(actor, name="another").status_code == 403
        assert api(actor).post("projects/calculator", base="main").status_code == 403
        assert api(actor).post("projects/calculator/policy", coverage_floor=0).status_code == 403


def test_changes_are_recorded_with_both_values(register, api, admin, events):
    ok(register())
    engineer = {"kind": "command", "command": "true"}

    ok(api(admin).post("projects/calculator/policy", audit_seconds=600))
    ok(api(admin).post("projects/calculator", engineer=engineer))

    assert [
        e.data["changes"] for e in events("project.policy_changed") + events("project.changed")
    ] == [
        {"audit_seconds": {"old": None, "new": 600}},
        {"engineer": {"old": {"kind": "patch"}, "new": engineer}},
    ]


def test_the_base_cannot_change_under_an_open_run(loop, api, admin):
    loop.register().start()
    loop.repository.git("branch", "other")

    assert refusal(api(admin).post("projects/calculator", base="other")) == (409, "conflict")


def test_credentials_in_the_address_are_shown_nowhere(register, loop, api, admin):
    project = ok(register(repository=f"file://owner:s3cret@localhost{loop.repository.path}"))

    assert "owner:***@" in project["repository"]
    assert "s3cret" not in str(ok(api(admin).get("events")))


@pytest.mark.parametrize("allowed", [False, True])
def test_with_no_sandbox_code_runs_only_if_an_admin_opts_in(loop, monkeypatch, events, allowed):
    monkeypatch.setattr(choice, "KINDS", ())

    run = loop.register(allow_unconfined=allowed).start(loop.careful)

    assert run["cause"] == ("completed" if allowed else "no_sandbox")
    assert [event.data["sandbox"] for event in events("run.audited")] == ["unconfined"] * allowed
    assert ("without a sandbox" in str(run["log"])) is allowed


def test_a_src_layout_is_tested_as_changed_and_not_as_installed(loop, request):
    files = {"src/calculator.py": CALCULATOR["calculator.py"]}
    files["tests/test_add.py"] = CALCULATOR["tests/test_add.py"]
    environment = Path(loop.python).parents[1]
    # Inside the environment, so that the sandbox shows the original and it could be imported.
    loop.repository = Repository(environment / "original", files)
    editable = next(environment.glob("lib/*/site-packages")) / "__editable__.calculator.pth"
    editable.write_text(f"{loop.repository.path / 'src'}\n")
    request.addfinalizer(editable.unlink)
    change = dict(CAREFUL_DIVIDE)
    change["src/calculator.py"] = change.pop("calculator.py")

    run = loop.register().start(loop.repository.patch(change))

    assert (run["status"], run["state"]["audit_result"]["coverage"]) == ("completed", 100)


def test_the_interpreter_is_by_default_the_repositorys_own(register, loop):
    (loop.repository.path / ".venv").symlink_to(Path(loop.python).parents[1])

    assert ok(register(python=""))["python"] == str(loop.repository.path / ".venv/bin/python")


def test_turning_fast_forward_on_or_off_tries_the_base_again(loop, api, admin):
    loop.register()

    for is_on in (True, False):
        project = ok(api(admin).post("projects/calculator/policy", fast_forward=is_on))
        assert project["trial"]["ready"] is not is_on

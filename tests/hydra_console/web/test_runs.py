import hashlib
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from conclave.track_record import track_records
from guardrails.ledger.models import Event
from guardrails.playbooks.models import Attempt, Project, Run
from hydra_console.narration import sentence
from hydra_console.web.views.constitution import agent_panel
from tests.support.calls import ok
from tests.support.pages import text_of
from tests.support.repositories import CALCULATOR, CAREFUL_DIVIDE

HIDDEN = "from calculator import add\n\n\ndef test_big():\n    assert add(98765, 1) == 98766\n"


@pytest.fixture
def read(browse, viewer):
    return lambda url: text_of(browse(viewer).get(url))


@pytest.fixture
def start(browse, supervisor):
    def post(message="Add a divide function.", **fields):
        body = {"project": "calculator", "message": message, **fields}
        return browse(supervisor).post("/runs/new", body)

    return post


def steps(browse, person, run):
    return [step.state for step in browse(person).get(f"/runs/{run['id']}").context["steps"]]


def test_the_steps_follow_a_run_to_its_commit(loop, browse, supervisor, read):
    run = loop.register("SEMI_AUTO").start(loop.careless)
    assert steps(browse, supervisor, run) == ["Waiting for a patch", *["Not reached"] * 5]
    assert "1 of 3 failed audits" in read(f"/runs/{run['id']}")

    run = loop.send(run, loop.careful)
    assert steps(browse, supervisor, run) == [*["Done"] * 4, "Waiting for a person", "Not reached"]

    run = loop.approve(run, supervisor)
    assert steps(browse, supervisor, run) == ["Done"] * 6
    assert f"verify-commit {run['commit']}" in read(f"/runs/{run['id']}")
    assert "Failure at line 9" in read(f"/runs/{run['id']}?attempt={Attempt.objects.first().id}")
    for event in Event.objects.all():
        assert sentence(json.loads(event.body))


def test_a_run_that_used_up_its_attempts_shows_where_it_failed(loop, browse, viewer, read):
    run = loop.register(max_attempts=1).start(loop.careless)

    assert steps(browse, viewer, run) == ["Done", "Done", "Failed", "Failed", *["Not reached"] * 2]
    assert "did not get 'divide' through the audit" in read(f"/runs/{run['id']}")
    assert "divide" in read("/runs?status=failed&project=calculator")
    assert "divide" not in read("/runs?status=completed")


def test_a_concern_stands_beside_its_line_with_both_further_answers(loop, browse, supervisor):
    edit = {"pyproject.toml": CALCULATOR["pyproject.toml"] + 'addopts = "-q"\n'}
    run = loop.register().start(loop.repository.patch(edit))
    [concern] = run["state"]["audit_result"]["concerns"]

    text = text_of(browse(supervisor).get(f"/approvals/{run['approval']}"))

    assert f'addopts = "-q" Concern at line 3: {concern["message"].replace("`", "")}' in text
    assert "Send it back" in text
    assert "Reject as tampering" in text


def test_a_flaky_test_and_a_missing_sandbox_are_put_to_the_approver(loop, read):
    run = loop.register("SEMI_AUTO").start(loop.careful)
    doubts = {"flaky": ["tests/test_add.py::test_add"], "sandbox": "unconfined"}
    Attempt.objects.update(audit=run["state"]["audit_result"] | doubts, diff_is_cut=True)

    text = read(f"/approvals/{run['approval']}")

    assert "Flaky: tests/test_add.py::test_add" in text
    assert "ran without a sandbox" in text
    assert "too long to show whole" in text


def test_a_request_to_start_shows_what_is_asked_as_text(loop, browse, viewer):
    markup = "<img src=x>"
    run = loop.register("SUPERVISED").start(
        loop.careless, feature_name=markup, feature_description=markup, target_files=[markup]
    )

    for url in (f"/approvals/{run['approval']}", f"/runs/{run['id']}", "/runs"):
        response = browse(viewer).get(url)
        assert markup in text_of(response)
        assert markup not in response.text
    assert "+def divide(a, b):" in text_of(browse(viewer).get(f"/approvals/{run['approval']}"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_new_run_takes_acceptance_tests_and_shows_only_their_names(loop, start, read, encoding):
    loop.register()

    response = start(acceptance_tests=SimpleUploadedFile("test_big.py", HIDDEN.encode(encoding)))

    run = Run.objects.get()
    assert (run.intent, str(run)) == ("add_feature", "divide function")
    assert run.acceptance_tests == {"tests/test_big.py": HIDDEN}
    assert "tests/test_big.py" in read(response.url)
    assert "98765" not in read(response.url)


@pytest.mark.parametrize(
    ("field", "contents", "cause"),
    [
        ("acceptance_tests", [b"\xe9"], "is not UTF-8"),
        ("acceptance_tests", [b"def test_(:"], "is not valid Python"),
        ("acceptance_tests", [b"a", b"b"], "Two of the files"),
        ("patch", [b"x" * 1_100_000], "over the limit"),
    ],
    ids=["latin-1", "broken", "twice", "large"],
)
def test_new_run_refuses_a_bad_file_with_the_cause(loop, start, field, contents, cause):
    loop.register()

    response = start(**{field: [SimpleUploadedFile("test_a.py", each) for each in contents]})

    assert cause in text_of(response, 400)
    assert not Run.objects.exists()


def test_a_refused_new_run_keeps_its_files_until_they_are_unticked_or_replaced(loop, start):
    loop.register()
    tests = [SimpleUploadedFile(f"test_{name}.py", HIDDEN.encode()) for name in "abc"]
    patch = SimpleUploadedFile("change.patch", b"\xff is no diff")
    refused = start("Mend the price.", acceptance_tests=tests, patch=patch)
    assert "test_a.py test_b.py test_c.py change.patch" in text_of(refused, 400)
    kept = re.findall(r'name="kept" value="([^"]+)"[^>]* checked', refused.text)

    assert start(kept=[kept[0] + "x"]).status_code == 400
    newer = SimpleUploadedFile("test_b.py", b"new = 1\n")
    start("Fix the price.", kept=kept[1:], acceptance_tests=newer)

    expected = {"tests/test_b.py": "new = 1\n", "tests/test_c.py": HIDDEN}
    assert Run.objects.get().acceptance_tests == expected
    sent = Event.objects.get(kind="run.requested").data["patch_sha256"]
    assert sent == hashlib.sha256(b"\xff is no diff").hexdigest()


def test_a_seal_sent_back_is_told_so_costs_nothing_and_is_recalled(loop, supervisor, read, agent):
    first = loop.register("SEMI_AUTO").start(loop.careful)
    ok(loop.decide(first, supervisor, "send-back", comment="Name it quotient."))
    second = loop.send(first, loop.careful)

    page = read(f"/approvals/{first['approval']}")
    assert "Sent back" in page
    assert "rejected" not in page.lower()
    assert "Name it quotient." in read(f"/approvals/{second['approval']}")
    assert track_records(agent)[0].requests.bad == 0

    ok(loop.decide(second, supervisor, "reject", reason="No."))
    assert track_records(agent)[0].requests.bad == 1


def test_a_seals_page_counts_what_was_examined_and_names_what_was_not(loop, read):
    files = CAREFUL_DIVIDE | {"main.tf": "x\n", "README.md": "Divides.\n"}
    run = loop.register().start(loop.repository.patch(files))

    text = read(f"/approvals/{run['approval']}")

    assert "Examined 2 of 4 changed files" in text
    assert "Not examined: main.tf" in text
    assert "needing no check: README.md" in text


def test_a_sealed_run_links_to_its_forge(loop, browse, viewer):
    run = loop.register().start(loop.careful)
    assert run["pull_request_url"] is None
    Project.objects.update(repository="git@github.com:acme/calculator.git")

    url = f"https://github.com/acme/calculator/compare/main...{run['branch']}?expand=1"
    assert loop.read(run)["pull_request_url"] == url
    assert url in browse(viewer).get(f"/runs/{run['id']}").text


def test_new_run_says_what_the_envoy_understands(loop, start):
    loop.register()

    assert "add a divide function" in text_of(start("Delete everything."), 400)


def test_saving_a_projects_forms_untouched_changes_nothing(loop, browse, admin, events):
    engineer = {"kind": "command", "command": "true 'two words'", "env": ["LANG"], "network": True}
    loop.register(engineer=engineer, protected_paths=["a/*", "b/*"], audit_seconds=60)
    before = Project.objects.values("engineer", "repository", "protected_paths").get()
    context = browse(admin).get("/projects/calculator").context

    for form in (context["change"], context["policy"]):
        body = {field.name: field.value() for field in form if field.value()}
        assert browse(admin).post(form.url, {**body, "openai-model": "stray"}).status_code == 302

    assert Project.objects.values(*before).get() == before
    assert not events("project.policy_changed")


def test_a_projects_policy_is_told_and_saving_it_undoes_nobody(loop, browse, api, admin, read):
    loop.register(protected_paths=["a/*"], audit_seconds=120)
    form = browse(admin).get("/projects/calculator/policy").context["form"]
    drawn = {field.name: field.value() for field in form if field.value()}
    ok(api(admin).post("projects/calculator/policy", coverage_floor=95))

    browse(admin).post(form.url, {**drawn, "protected_paths": "a/*\r\nb/*"})

    text = read("/projects/calculator")
    assert "Tests must run 95% of the changed lines" in text
    assert "any change to a/*, b/*" in text
    assert "Each run of the tests may take 2 minutes" in text


def test_a_projects_page_says_what_to_mend_and_who_must_swear(loop, read, api, admin, browse):
    loop.register(engineer={"kind": "command", "command": "true", "env": ["A_MISSING_KEY"]})
    ok(api(admin).post("constitution", text="Be careful.", reason="Shorter"))
    request = browse(admin).get("/projects").wsgi_request

    text = read("/projects/calculator")

    assert "Needs mending" in text
    assert "A_MISSING_KEY, which is not set" in text
    assert "No run can start until trainer has sworn" in text
    assert "Swear for trainer" in agent_panel(request, loop.agent)


def test_the_list_of_projects_counts_only_open_runs(loop, start, browse, supervisor):
    loop.register("SEMI_AUTO")
    for _ in range(3):
        start()
    browse(supervisor).post(f"/runs/{Run.objects.first().id}/cancel", {"reason": "Not needed"})

    assert browse(supervisor).get("/projects").context["rows"] == [(Project.objects.get(), 2)]

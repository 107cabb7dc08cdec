"""`hydra-client` against a real `serve`, as CI would call it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.calls import ok
from tests.support.examples import examples
from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE, Repository

PROGRAM = str(Path(sys.executable).with_name("hydra-client"))
WINNING = "Candidate;Champion\n" + "0,9;0,8\n" * 5


@pytest.fixture
def start(cast, tmp_path):
    started = []

    def begin(*arguments, **environment):
        env = {**os.environ, "HYDRA_URL": cast.url, "HYDRA_TOKEN": cast.key, **environment}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(
            subprocess.Popen([PROGRAM, *arguments], env=env, cwd=tmp_path, text=True, **pipes)
        )
        return started[-1]

    yield begin
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def run(start):
    """The exit code, the output and the messages."""

    def to_the_end(*arguments, stdin="", **environment):
        process = start(*arguments, **environment)
        output, messages = process.communicate(stdin, timeout=120)
        return process.returncode, output, messages

    return to_the_end


@pytest.fixture
def evaluate(run, cast):
    versions = ["--model", cast.name, "--candidate", "v2", "--champion", "v1"]
    return lambda scores, *options: run("evaluate", "-", *versions, *options, stdin=scores)


def test_an_allowed_command_keeps_its_words_its_input_and_its_exit_code(run):
    script = 'cat; echo "$@"; exit 3'

    result = run("gate", "observe", "--", "sh", "-c", script, "sh", "--", "$HOME", stdin="in\n")

    assert result == (3, "in\n-- $HOME\n", "")


def test_a_command_waits_for_approval_of_exactly_its_words(start, cast):
    process = start("gate", "experiment", "--detail", "why=a=b", "--", "echo", "ran")
    message = process.stderr.readline()
    cast.approve()

    output, _ = process.communicate(timeout=120)

    assert (process.returncode, output) == (0, "ran\n")
    assert cast.approvals()[0]["url"] in message
    [action] = cast.actions()
    assert action["status"] == "claimed"
    assert action["details"] == {"why": "a=b", "command": ["echo", "ran"]}


@pytest.mark.parametrize(
    ("arguments", "environment", "code", "cause"),
    [
        (["launch"], {}, 77, "launch"),
        (["experiment", "--timeout", "0"], {}, 75, "Still pending"),
        (["observe"], {"HYDRA_TOKEN": "wrong"}, 77, "key"),
        (["observe"], {"HYDRA_URL": ""}, 2, "HYDRA_URL"),
        (["observe", "--timeout", "nan"], {}, 2, "number of seconds"),
        (["observe", "--detail", "why"], {}, 2, "NAME=VALUE"),
        (["observe", "--detail", "command=ls"], {}, 2, "always the command itself"),
    ],
)
def test_a_command_that_is_not_allowed_does_not_run(run, arguments, environment, code, cause):
    result = run("gate", *arguments, "--", "echo", "ran", **environment)

    assert result[:2] == (code, "")
    assert cause in result[2]


@pytest.mark.parametrize(("command", "code"), [([], 2), (["--", "./missing"], 127)])
def test_nobody_is_asked_about_a_command_that_cannot_run(run, cast, command, code):
    assert run("gate", "experiment", *command)[0] == code
    assert cast.actions() == []


def test_a_cancelled_job_withdraws_its_request(start, cast):
    process = start("gate", "experiment", "--", "echo", "ran")
    assert "Waiting for a person" in process.stderr.readline()

    process.terminate()

    assert (process.wait(60), process.stdout.read()) == (143, "")
    assert cast.approvals()[0]["status"] == "withdrawn"


def test_evaluate_succeeds_once_a_person_promotes(evaluate, cast, meanwhile):
    meanwhile(cast.approve)

    code, output, _ = evaluate(WINNING, "--json")

    assert (code, json.loads(output)["status"]) == (0, "promoted")
    assert cast.client.model(cast.name).champion == "v2"


def test_evaluate_fails_in_every_other_case(evaluate, cast, meanwhile):
    code, output, _ = evaluate(WINNING.replace("0,9", "0,7"), "--json")
    assert (code, json.loads(output)["status"]) == (1, "lost")

    code, _, messages = evaluate(WINNING.replace("0,9", "NaN"))
    assert code == 65
    assert "Row 2" in messages

    meanwhile(cast.reject, "Too few samples.")
    code, _, messages = evaluate(WINNING)
    assert code == 77
    assert "Too few samples." in messages

    code, _, messages = evaluate(WINNING, "--timeout", "0")
    assert code == 75
    assert "It waits for a person." in messages
    assert len(cast.approvals(status="pending")) == 1


def test_the_screening_examples_more_accurate_model_loses_by_its_guard(run, cast, tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, root / "examples/screening/score.py", tmp_path], check=True)
    guard = {"metric": "accuracy", "slice": "malignant", "tolerance": 0.02}
    ok(cast.admin.post(f"models/{cast.name}/policy", guards=[guard]))
    versions = [f"--model={cast.name}", "--candidate=v2", "--champion=v1", "--metadata=k=9"]

    code, output, messages = run("compare", "candidate.csv", "champion.csv", *versions, "--json")

    answer = json.loads(output)
    assert (code, answer["guards"][0]["verdict"], answer["metadata"]) == (1, "broken", {"k": "9"})
    assert answer["evidence"]["mean_gain"] > 0.03
    assert "Read 569 examples (CSV)" in messages
    for name in ("candidate.csv", "champion.csv"):
        shown_in_the_demo = root / "hydra_console/demo/screening" / name
        assert shown_in_the_demo.read_text() == (tmp_path / name).read_text()


def test_the_client_sends_examples_as_they_are(cast):
    judged = cast.client.evaluate_examples(
        cast.name, iter(examples(20, 0, 5)), candidate="v2", champion="v1"
    )

    assert (judged.status, judged.windows_won) == ("pending", 5)


def test_evaluate_names_a_file_that_it_cannot_read(run):
    code, _, messages = run("evaluate", "gone.csv", "--model=m", "--candidate=a", "--champion=b")

    assert code == 2
    assert "Cannot read gone.csv" in messages


def test_report_fails_the_job_that_causes_a_rollback(run, evaluate, cast):
    cast.set_level("AUTONOMOUS")
    assert evaluate(WINNING)[0] == 0

    results = [run("report", "-0.5", "--model", cast.name, "--version", "v2") for _ in range(4)]

    assert [result[:2] for result in results] == [
        (0, "counted: the champion is v2\n"),
        (0, "counted: the champion is v2\n"),
        (1, "rolled back: the champion is v1\n"),
        (0, "not counted: the champion is v1\n"),
    ]


@pytest.mark.parametrize("arguments", [["nan"], ["0.8", "--at", "2025-03-31 14:05"]])
def test_report_refuses_a_doubtful_reading(run, cast, arguments):
    assert run("report", *arguments, "--model", cast.name)[0] == 2


@pytest.mark.needs("ssh-keygen")
def test_run_shows_what_to_mend_and_seals_the_next_patch(run, cast, project_python, tmp_path):
    repository = Repository(tmp_path / "calculator")
    project = {"repository": str(repository.path), "python": project_python, "agent": cast.name}
    ok(cast.admin.post("projects", name=cast.name, engineer={"kind": "patch"}, **project))
    cast.set_level("AUTONOMOUS")
    new = ["--project", cast.name, "--name", "divide", "--swear-as", cast.name]

    code, output, _ = run("run", *new, "--patch", "-", stdin=repository.patch(CARELESS_DIVIDE))
    [started] = ok(cast.api.get("runs"))["results"]
    assert code == 1
    assert "calculator.py:9" in output
    assert f"--resume {started['id']}" in output

    (tmp_path / "divide.diff").write_bytes(b"\xef\xbb\xbf" + repository.diff(CAREFUL_DIVIDE))
    code, output, _ = run("run", "--resume", started["id"], "--patch", "divide.diff")
    assert (code, output) == (0, f"completed: on the branch {repository.branches()[0]}\n")

    chatted = cast.client.chat("Implement multiply.", project=cast.name)
    assert cast.client.cancel_run(chatted.id, "Not now.").status == "cancelled"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--project", "shop"], "needs --name"),
        (["--resume", "r1", "--name", "divide"], "not for --resume"),
        (["--resume", "r1", "--patch", "wide.diff"], "not UTF-8"),
    ],
)
def test_run_refuses_a_doubtful_call(run, tmp_path, arguments, cause):
    (tmp_path / "wide.diff").write_text("diff --git", encoding="utf-16")

    code, _, messages = run("run", *arguments)

    assert code == 2
    assert cause in messages


def test_evaluate_takes_columns_and_series_and_says_what_it_read(evaluate):
    rows = [f"{metric},{fold},0.7,0.8" for metric in ("f1", "auc") for fold in range(5)]
    choices = ["--candidate-column", "new", "--champion-column", "old", "--series", "metric=auc"]

    code, _, said = evaluate("\n".join(["metric,fold,new,old", *rows]), *choices)

    assert code == 1
    assert 'Read 5 rows, 7-11 (candidate: "new", champion: "old")' in said

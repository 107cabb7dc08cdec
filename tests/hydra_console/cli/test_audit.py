import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE, Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


@pytest.fixture
def audit(tmp_path, repository):
    def run(patch, *options):
        return subprocess.run(
            [
                *(Path(sys.executable).with_name("hydra-console"), "audit", repository.path),
                *(() if patch is None else ("--patch", "-")),
                *options,
            ],
            input=patch,
            env=os.environ
            | {"HYDRA_HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )

    return run


def test_a_pass_exits_0_and_leaves_no_trace(audit, repository, tmp_path):
    patch = repository.patch(CAREFUL_DIVIDE)
    (repository.path / "calculator.py").write_text("uncommitted work, which is not HEAD")
    before = {path: path.stat().st_mtime_ns for path in repository.path.rglob("*")}

    done = audit(patch, "--json")

    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, True)
    assert {path: path.stat().st_mtime_ns for path in repository.path.rglob("*")} == before
    assert not (tmp_path / "home").exists()


def test_a_failure_exits_1_with_its_findings(audit, repository, tmp_path):
    held_back = tmp_path / "test_zero.py"
    held_back.write_text("def test_zero():\n    from calculator import divide\n    divide(1, 0)\n")
    options = ("--gad-rule-off", "docstrings", "--coverage-floor", "50")

    done = audit(repository.patch(CARELESS_DIVIDE), *options, "--acceptance-test", held_back)

    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "gad_compliance: calculator.py:10 Divides by `b` without handling division by zero.",
        "test_suite: The acceptance test `test_zero` failed.",
        "Failed with 2 findings (gad_compliance, test_suite).",
    ]


def test_a_concern_exits_3(audit, repository):
    done = audit(repository.patch({"deploy/live.yaml": "replicas: 0\n"}), "--protect", "deploy/*")

    assert done.returncode == 3
    assert done.stdout.startswith("concern: deploy/live.yaml:1 ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "The patch is empty."),
        (("--patch", "absent.patch"), "Cannot read absent.patch: No such file or directory."),
        (("--patch", "/dev/zero"), "/dev/zero is over the limit"),
    ],
)
def test_what_cannot_be_audited_exits_2_with_the_cause(audit, options, cause):
    done = audit("", "--json", *options)

    assert done.returncode == 2
    assert cause in done.stderr
    assert cause in json.loads(done.stdout)["reason"]


def test_the_repositorys_own_environment_is_used(audit, repository):
    patch = repository.patch(CAREFUL_DIVIDE)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repository.path / ".venv"])

    done = audit(patch)

    assert done.returncode == 2
    assert f"{repository.path}/.venv/bin/python has no pytest" in done.stderr


def test_a_branch_is_audited_against_where_it_parted_from_its_target(audit, repository, tmp_path):
    repository.git("switch", "-qc", "feature")
    repository.commit(CARELESS_DIVIDE)
    repository.git("switch", "-q", "main")
    repository.commit({"later.py": "import os\n"})
    # As a CI job checks it out: without the files of any other commit.
    repository.path = repository.clone(
        tmp_path / "clone", "--filter=blob:none", "--branch=feature"
    ).path

    done = audit(None, "--base", "origin/main", "--format", "github", "--coverage-floor", "0")

    assert done.returncode == 1
    assert done.stdout.splitlines()[-2:] == [
        "::error file=calculator.py,line=10,title=gad_compliance::calculator.py:10 Divides by `b`"
        " without handling division by zero.",
        "::notice title=verdict::Failed with 2 findings (gad_compliance).",
    ]


def test_a_root_that_is_not_in_the_base_is_no_clean_report(audit, repository):
    done = audit(repository.patch(CAREFUL_DIVIDE), "--root", "./backend/", "--format", "gitlab")

    assert done.returncode == 2
    assert json.loads(done.stdout)[0]["description"] == "The base commit has no folder backend."

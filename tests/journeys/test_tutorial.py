"""The commands of the tutorial and the README, each in one shell, against a real console."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.calls import ok
from tests.support.console import PROGRAM
from tests.support.servers import wait_for

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
README = Path(__file__).parents[2] / "README.md"


def commands(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


@pytest.mark.needs("curl", "jq")
def test_the_tutorial_works_as_written(console, tmp_path):
    before, after = TUTORIAL.read_text().split("**press")
    (tmp_path / ".venv").symlink_to(Path(PROGRAM).parents[1])
    script = f"set -eo pipefail\n{commands(before)}read\n{commands(after)}"
    shell = subprocess.Popen(
        ["bash", "-c", script],
        cwd=tmp_path,
        env=console.env | {"HYDRA_URL": console.url},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    [request] = wait_for(lambda: ok(console.admin.get("approvals"))["results"])
    ok(console.admin.post(f"approvals/{request['id']}/approve", digest=request["digest"]))
    printed, _ = shell.communicate("\n", timeout=120)

    assert shell.returncode == 0, printed
    words = re.findall(r'^"(\w+)"$', printed, re.MULTILINE)
    assert words == ["v1", "allowed", "denied", "pending", "v2", "v1", "tutorial"]
    assert "null" not in printed
    assert wait_for(lambda: ok(console.admin.get("agenda", agent="trainer"))["results"])


@pytest.mark.needs("curl", "jq")
def test_the_first_jobs_of_the_readme_work_as_written(console, tmp_path):
    jobs = README.read_text().split("## First jobs")[1].split("### Audit a pull request")[0]
    _install, _address, _token, *lines = commands(jobs).splitlines()
    token = console.add_person("reader", "admin")["token"]
    taken_name = """api agents '{"name": "coder"}' || echo refused"""
    path = os.pathsep.join([str(Path(PROGRAM).parent), os.environ["PATH"]])
    shell = subprocess.Popen(
        ["bash", "-c", "\n".join(["set -eo pipefail", f"HYDRA_TOKEN={token}", *lines, taken_name])],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(tmp_path), "HYDRA_URL": console.url},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )

    def waiting():
        return ok(console.admin.get("approvals", status="pending"))["results"]

    [refund] = wait_for(waiting)
    ok(console.admin.post(f"approvals/{refund['id']}/approve", digest=refund["digest"]))
    printed, errors = shell.communicate(timeout=120)

    assert shell.returncode == 0, errors
    assert refund["title"] == "Refund $200 on A-2"
    assert "Refunded 20 on A-1\nRefunded 200 on A-2\n" in printed
    assert [each["title"] for each in waiting()] == ["Promote v2 of fraud, replacing v1"]
    assert "hydra-client hook" in (tmp_path / ".claude" / "settings.json").read_text()
    assert printed.endswith("refused\n")
    assert "coder" in errors

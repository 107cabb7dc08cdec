"""The tutorial's own commands, in one shell, against a real console."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.calls import ok
from tests.support.console import PROGRAM
from tests.support.servers import wait_for

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def commands(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


@pytest.mark.needs("curl", "jq")
@pytest.mark.on_one_stack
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

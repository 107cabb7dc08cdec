"""Under load, the worker of one run is killed in mid-audit, before its push, and after it."""

import psutil
import pytest

from tests.support.calls import ok
from tests.support.repositories import CAREFUL_DIVIDE, Repository
from tests.support.runs import DIVIDE
from tests.support.servers import wait_for

# The first push that comes this far leaves a mark, and hangs.
PAUSE_ONCE = '#!/bin/sh\nif mkdir "$0.reached" 2>/dev/null; then sleep 300; fi\n'
PATCHES = {"kind": "patch"}
production = [pytest.mark.needs("postgres", "redis-server"), pytest.mark.thorough]


def is_testing(console):
    family = psutil.Process(console.process.pid).children(recursive=True)
    try:
        return any("hydra_probe.session" in process.cmdline() for process in family)
    except psutil.Error:
        return False


@pytest.mark.parametrize(
    ("stack", "victim"),
    [
        ("embedded", "audits worker"),
        pytest.param("production", "audits worker", marks=production),
        pytest.param("embedded", "serve", marks=pytest.mark.thorough),
    ],
)
def test_a_run_is_sealed_once_however_often_its_worker_dies(
    drill, stack, victim, tmp_path, project_python
):
    strike = drill.kill_serve if victim == "serve" else lambda: drill.kill(victim)
    if stack == "production":
        drill.use_production_stack()
    drill.start()
    repository = Repository(tmp_path / "calculator")
    hooks = [repository.path / ".git/hooks" / name for name in ("pre-receive", "post-receive")]
    for hook in hooks:
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(PAUSE_ONCE)
        hook.chmod(0o755)
    project = {"name": "calculator", "agent": "trainer", "python": project_python}
    ok(drill.admin.post("projects", **project, repository=str(repository.path), engineer=PATCHES))
    ok(drill.agent.post("agents/trainer/oath", sha256=drill.read("constitution")["sha256"]))
    patch = repository.patch(CAREFUL_DIVIDE)
    route = (
        "runs/" + ok(drill.agent.post("runs", project="calculator", **DIVIDE, patch=patch))["id"]
    )

    wait_for(lambda: is_testing(drill.console), 180)
    strike()
    for hook in hooks:
        wait_for(hook.with_suffix(".reached").exists, 180)
        strike()
    wait_for(lambda: drill.read(route)["status"] not in ("queued", "running"), 180)

    run = drill.read(route)
    assert run["status"] == "completed", run["log"]
    assert sum("worker was lost" in line["message"] for line in run["log"]) == 3
    assert (run["metrics"]["audit_attempts"], run["metrics"]["commits_created"]) == (1, 1)
    assert repository.git("rev-list", "--count", "--all", "--committer=Hydra").strip() == "1"
    assert len(drill.everything("events", kind="run.sealed")) == 1
    drill.expect_all_well()

"""A project with a real repository, and a way to drive its runs through the API."""

import compileall
import re
import shutil
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from guardrails.autonomy.levels import override_level
from guardrails.ledger.labels import SHELL
from guardrails.playbooks import auditing, constitution, engine, progress
from guardrails.playbooks.projects import register_project
from guardrails.rules.autonomy import AutonomyLevel
from tests.support.calls import ok
from tests.support.repositories import CAREFUL_DIVIDE, CARELESS_DIVIDE, Repository

DIVIDE = {
    "intent": "implement_feature",
    "feature_name": "divide",
    "feature_description": "Divide one number by another.",
}
MENDING_SCRIPT = (
    "import os, sys; prompt = sys.stdin.read()\n"
    "mending = 'calculator.py:9' in prompt and 'a / b' in open('calculator.py').read()\n"
    f"for name, text in ({CAREFUL_DIVIDE} if mending else {CARELESS_DIVIDE}).items():\n"
    "    open(name, 'w').write(text)"
)
MENDING_ENGINEER = {"kind": "command", "command": ["python", "-c", MENDING_SCRIPT]}
_verdicts = {}


class Killed(BaseException):
    """Like SIGKILL, nothing in the product can catch it."""


def die(*arguments, **options):
    raise Killed


class Loop:
    """Workers run at once in tests, so each call returns the run where it came to rest."""

    def __init__(self, api, agent, repository, python):
        self.api, self.agent, self.repository, self.python = api, agent, repository, python
        self.careful = repository.patch(CAREFUL_DIVIDE)
        self.careless = repository.patch(CARELESS_DIVIDE)

    def register(self, level="AUTONOMOUS", engineer=None, repository=None, **policy):
        self.set_level(level)
        self.swear()
        self.project = register_project(
            name="calculator",
            agent=self.agent,
            repository=str(repository or self.repository.path),
            python=self.python,
            engineer=engineer or {"kind": "patch"},
            policy=policy,
            actor=SHELL,
        )
        return self

    def swear(self):
        sha256 = constitution.current_constitution().sha256
        constitution.swear(agent=self.agent, sha256=sha256, actor=self.agent)

    def set_level(self, level):
        override_level(agent=self.agent, level=AutonomyLevel[level], reason="a test", actor=SHELL)

    def ask(self, actor=None, **fields):
        return self.api(actor or self.agent).post(
            "runs", {"project": "calculator", **DIVIDE, **fields}
        )

    def start(self, patch=None, actor=None, **fields):
        return self.read(ok(self.ask(actor, patch=patch, **fields)))

    def read(self, run):
        return ok(self.api(self.agent).get(f"runs/{run['id']}"))

    def send(self, run, patch):
        return self.read(ok(self.api(self.agent).post(f"runs/{run['id']}/patch", patch=patch)))

    def decide(self, run, person, verb="approve", **fields):
        route = f"approvals/{run['approval']}"
        if verb == "approve":
            fields["digest"] = ok(self.api(person).get(route))["digest"]
        return self.api(person).post(f"{route}/{verb}", fields)

    def approve(self, run, person):
        ok(self.decide(run, person))
        return self.read(run)

    @property
    def new_commits(self):
        """How many commits the console has added, on any branch."""
        return int(self.repository.git("rev-list", "--count", "--all", "--committer=Hydra"))


@pytest.fixture(scope="session")
def project_python(tmp_path_factory):
    """A project's own interpreter. With no plugins to load, it runs pytest far sooner than ours."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/*/site-packages"))
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        shutil.copytree(Path(find_spec(name).origin).parent, site / name)
    shutil.copy(find_spec("py").origin, site)
    compileall.compile_dir(site, quiet=1, rx=re.compile("lexers/(?!_mapping|__init__|python|diff)"))
    return str(home / "bin" / "python")


@pytest.fixture
def loop(api, agent, tmp_path, monkeypatch, project_python):
    """Audits are real, but each takes seconds, so the same one is not made twice in a session."""

    def remembering(audit):
        def remembered(premises, *revisions, **options):
            trees = [premises.mirror.tree_of(revision) for revision in revisions]
            asked = {name: value for name, value in options.items() if name != "stop"}
            key = repr((trees, asked, premises.project.audit_policy(1), premises.sandbox.level))
            if key not in _verdicts:
                _verdicts[key] = audit(premises, *revisions, **options)
            return _verdicts[key]

        return remembered

    monkeypatch.setattr(auditing, "audit_trees", remembering(auditing.audit_trees))
    monkeypatch.setattr(auditing, "try_base", remembering(auditing.try_base))
    return Loop(api, agent, Repository(tmp_path / "calculator"), project_python)


@pytest.fixture
def no_worker(monkeypatch):
    """Messages to workers are lost, until `no_worker.undo()`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(progress, "call_worker", lambda run: None)
        yield patch


@pytest.fixture
def playbook(settings, tmp_path):
    """`playbook({3: {"on_failure": 5}})` runs the shipped playbook with some phases altered."""

    def alter(changes):
        document = yaml.safe_load(engine.SHIPPED_PLAYBOOK.read_text())
        for phase in document["phases"]:
            for key, value in changes.get(phase["id"], {}).items():
                phase[key] = {**phase[key], **value} if isinstance(value, dict) else value
        settings.HYDRA_PLAYBOOK = tmp_path / "playbook.yaml"
        settings.HYDRA_PLAYBOOK.write_text(yaml.safe_dump(document))

    return alter

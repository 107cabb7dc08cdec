import itertools
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from guardrails.workshop.auditor import CHECK_TYPES, Auditor, AuditPolicy
from guardrails.workshop.auditor.checks import READING
from guardrails.workshop.auditor.config import Config
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import Change
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import choose_sandbox
from tests.support.repositories import CALCULATOR


def write(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.fixture(scope="session")
def make_python(tmp_path_factory):
    """Make an environment with only these packages: no coverage, and no plugins to start."""

    def make(packages=("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")):
        home = tmp_path_factory.mktemp("environment")
        venv.create(home, symlinks=True)
        site = next(home.glob("lib/*/site-packages"))
        for name in packages:
            origin = Path(find_spec(name).origin)
            origin = origin.parent if origin.name == "__init__.py" else origin
            (site / origin.name).symlink_to(origin)
        python = Interpreter.inspect(home / "bin" / "python")
        return Interpreter(python.executable, (*python.readable, Path(sys.prefix)), python.version)

    return make


@pytest.fixture(scope="session")
def python(make_python):
    return make_python()


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def folders(tmp_path):
    """Write a base and a change. In the edits, None deletes a file."""
    numbers = itertools.count()

    def make(edits, base=CALCULATOR):
        place = tmp_path / str(next(numbers))
        return write(place / "base", base), write(place / "change", base | edits), list(edits)

    return make


@pytest.fixture
def read(folders):
    """Give the concerns that reading a change raises, with none of its code run."""

    def run(edits, base=CALCULATOR, checks=READING["test_suite"], **policy):
        change = Change(*folders(edits, base))
        evidence = Evidence(change, None, AuditPolicy(**policy), None, None, {}, Config())
        return [found for check in checks for found in check(evidence)]

    return run


@pytest.fixture(scope="session")
def audit(tmp_path_factory, python, cache):
    """Audit some edits. That is slow, so tests of independent cheats share one change."""

    def run(edits, base=CALCULATOR, *, types=CHECK_TYPES, acceptance_tests=None, **policy):
        place = tmp_path_factory.mktemp("audit")
        auditor = Auditor(python, choose_sandbox(), policy=AuditPolicy(**policy), cache=cache)
        return auditor.check_code_quality(
            write(place / "base", base),
            write(place / "change", base | edits),
            list(edits),
            types,
            base_id=repr(base),
            acceptance_tests=acceptance_tests,
        )

    return run

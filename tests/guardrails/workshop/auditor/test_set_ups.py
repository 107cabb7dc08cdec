"""Projects are run as they are, and a change that the tests could not reach has no verdict."""

import sys
from pathlib import Path

import pytest

from guardrails.workshop.auditor import Auditor, AuditPolicy, NotAuditedError
from guardrails.workshop.auditor.config import Python
from guardrails.workshop.auditor.patches import audit_patch
from guardrails.workshop.auditor.reading.layout import import_roots
from guardrails.workshop.auditor.running.advice import cure
from guardrails.workshop.auditor.running.generated import generated_files
from guardrails.workshop.auditor.running.ruff import lint
from guardrails.workshop.auditor.running.setup import find_setup
from guardrails.workshop.sandbox import choose_sandbox
from tests.support.repositories import CALCULATOR, Repository

ADD = "def add(a, b):\n    return a + b\n"
TEST = "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n"


def test_a_project_below_the_top_is_run_with_its_settings_and_generated_files(python, tmp_path):
    repository = Repository(
        tmp_path / "repository",
        {
            ".gitignore": "_version.py\n.env\n",
            "backend/pyproject.toml": "[tool.pytest.ini_options]\npython_files = 'check_*.py'\n"
            "[tool.hatch.build.targets.wheel]\npackages = ['code/calc']\n",
            "backend/code/calc/__init__.py": "from ._version import version\n",
            "backend/code/calc/rate.txt": "3",
            "backend/code/calc/unread.txt": "3",
            "backend/tests/check_rate.py": "import calc, pathlib\n"
            "HERE = pathlib.Path(calc.__file__).parent\n"
            "def test_rate(): assert (HERE / 'rate.txt').read_text().strip() == '3'\n"
            "def test_no_secret(): assert not (HERE / '.env').exists()\n",
        },
    )
    repository.write({"backend/code/calc/_version.py": "version = 1", "backend/code/calc/.env": ""})
    auditor = Auditor(python, choose_sandbox(), cache=tmp_path / "kept", checkout=repository.path)

    def audit(files):
        return audit_patch(auditor, repository.path, repository.diff(files))

    [failure] = audit({"backend/code/calc/rate.txt": "4"}).failures
    unread = {"backend/code/calc/unread.txt": "4", "worker/job.py": "RATE = 4\n"}
    result = audit({"backend/code/calc/rate.txt": "3\n", **unread})

    assert str(failure).startswith("backend/tests/check_rate.py:3 `test_rate` failed")
    assert result.examined == ("backend/code/calc/rate.txt",)
    assert [(c.kind, c.file) for c in result.concerns] == [("unexamined", p) for p in unread]


def test_tests_that_import_an_installed_copy_give_no_verdict(make_python, folders):
    python = make_python()
    installed = next(python.executable.parent.parent.glob("lib/*/site-packages")) / "calc"
    installed.mkdir()
    (installed / "__init__.py").write_text(ADD)
    base = {"odd/calc/__init__.py": ADD, "tests/test_add.py": TEST}
    auditor = Auditor(python, choose_sandbox())

    with pytest.raises(NotAuditedError, match=r'import `calc` from .*site-packages.*s = \["odd"\]'):
        auditor.check_code_quality(*folders({"odd/calc/__init__.py": ""}, base))
    base[".hydra.toml"] = '[python]\npaths = ["odd"]\n'
    assert not auditor.check_code_quality(*folders({"odd/calc/__init__.py": ""}, base)).passed


@pytest.mark.parametrize(
    ("base", "cause"),
    [
        (
            {"calc.py": ADD, "pytest.ini": "[pytest]\nminversion = 7", "app/tests.py": TEST},
            r"finds none of the base's tests, such as app/tests.py.*python_files",
        ),
        (
            CALCULATOR | {"calc.py": ADD, "tests/test_calc.py": f"import absent\n{TEST}"},
            r"test_calc.py, which tests calc.py, cannot run on the base.*'absent'",
        ),
    ],
)
def test_a_change_whose_tests_cannot_run_on_the_base_has_no_verdict(audit, base, cause):
    with pytest.raises(NotAuditedError, match=cause):
        audit({"calc.py": f"{ADD}RATE = 4\n"}, base)


def test_a_time_limit_that_the_base_misses_too_fails_no_change(python, folders, tmp_path):
    policy = AuditPolicy(time_limit=0.05)
    base, change, files = folders({"README.md": "Adds."})
    Auditor(python, choose_sandbox(), cache=tmp_path).try_base(base, base_id="kept")

    for base_id in ("kept", "unknown"):
        with pytest.raises(NotAuditedError, match="base's own tests could not finish well within"):
            Auditor(python, choose_sandbox(), policy=policy, cache=tmp_path).check_code_quality(
                base, change, files, base_id=base_id
            )


def test_a_django_project_without_pytest_is_run_as_manage_py_runs_it(make_python, folders):
    project = {
        "manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')\n",
        "site_settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
        "shop/tests.py": "from django.db import connection\nfrom django.test import TestCase\n"
        "class Test(TestCase):\n"
        "    def test_it(self): self.assertIn('memory', connection.settings_dict['NAME'])\n",
    }
    python = make_python(("django", "asgiref", "sqlparse"))

    trial = Auditor(python, choose_sandbox()).try_base(folders({}, project)[0])

    assert (trial.ready, trial.tests_passed) == (True, 1)


def test_hydra_toml_overrules_what_is_found_out(folders):
    base, _, _ = folders({}, {"manage.py": "DJANGO_SETTINGS_MODULE = 'live'"})
    given = Python(env={"DJANGO_SETTINGS_MODULE": "tested"}, args=["-x"])
    survey = {"tools": ["pytest_django"], "editable": []}

    assert find_setup(base, "", None, Python(), survey).env == {"DJANGO_SETTINGS_MODULE": "live"}
    assert find_setup(base, "", None, given, survey).env == given.env


@pytest.mark.parametrize(
    ("path", "manifest", "root"),
    [
        ("pyproject.toml", "[tool.poetry]\npackages = [{include = 'c', from = 'a/b'}]", "a/b"),
        ("pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['a/b']", "a/b"),
        ("pyproject.toml", "[tool.setuptools.package-dir]\nc = 'a/b/c'", "a/b"),
        ("a/pyproject.toml", "[tool.uv.build-backend]\nmodule-root = 'b'", "a/b"),
        ("a/b/pyproject.toml", "", "a/b"),
    ],
)
def test_packages_are_found_where_the_build_backend_finds_them(folders, path, manifest, root):
    base, _, _ = folders({}, {path: manifest, "a/b/c/__init__.py": ""})

    assert root in import_roots(base)


def test_only_built_or_named_files_are_lent_and_never_a_secret(tmp_path):
    repository = Repository(tmp_path / "r", {"app/__init__.py": "", ".gitignore": "made*\n*.mo\n"})
    ignored = ("app/made.so", "app/made_keys.py", "de.mo", "made/a.css", "made/.env", "made/a.pem")
    repository.write(dict.fromkeys(ignored, "x = 1") | {"made/link": Path("../.gitignore")})

    def lent(*needs):
        return generated_files(repository.path, repository.path, needs)

    assert lent() == ["app/made.so", "de.mo"]
    assert lent("made") == ["app/made.so", "de.mo", "made/a.css"]
    repository.write({"made/staticfiles.json": "{}"})
    assert "made/staticfiles.json" in lent()
    with pytest.raises(NotAuditedError, match="need `static`"):
        lent("static")


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("No module named 'app.made'", 'needs = ["app/made.py"]'),
        ("No module named 'tools'", 'paths = ["vendor"]'),
        ("Requested setting DEBUG, but settings are not configured.", "env = {DJANGO_SETTINGS"),
        ("No module named 'numpy'", "Make an environment for the project"),
    ],
)
def test_the_advice_gives_the_lines_to_paste(tmp_path, error, advice):
    files = {".gitignore": "made.py", "app/__init__.py": "", "vendor/tools.py": ""}
    repository = Repository(tmp_path / "r", files)
    repository.write({"app/made.py": ""})

    assert advice in cure(error, Path(sys.executable), repository.path, "")


def test_the_advice_points_to_the_projects_environment_once_there_is_one(tmp_path):
    own = tmp_path / ".venv/bin/python"
    own.parent.mkdir(parents=True)
    own.symlink_to(sys.executable)

    assert f"use {own}" in cure("No module named 'numpy'", Path(sys.executable), tmp_path, "")


@pytest.mark.parametrize(
    "settings",
    [
        "required-version = '==0.1.0'\nlint.select = ['F']",
        "no-such-option = 1\nlint.select = ['F']",
        "lint.select = ['F', 'E999']",
        "lint.select = ['F', 'ZZZ1']\nlint.per-file-ignores.'b.py' = ['F']",
    ],
)
def test_a_configuration_for_another_ruff_still_lints(python, folders, settings):
    base, _, _ = folders({}, {"ruff.toml": settings, "a.py": "import os;1\n"})

    assert [found.code for found in lint(python, base, ["a.py"])] == ["F401"]


def test_the_projects_own_ruff_is_used(make_python, folders):
    python = make_python(())
    own = python.executable.with_name("ruff")
    own.write_text("#!/bin/sh\necho []\n")
    own.chmod(0o755)

    assert lint(python, folders({}, {"ruff.toml": "", "a.py": "import os"})[0], ["a.py"]) == []

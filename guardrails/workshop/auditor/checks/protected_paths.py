"""The files that decide what is checked, and how, change only with a person's consent."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.layout import import_roots
from guardrails.workshop.auditor.reading.settings import sections, table
from guardrails.workshop.auditor.result import Concern

BY_NAME = {
    "can change what any test does or reports": ("conftest.py",),
    "configures the tests": (
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "runtests.py",
    ),
    "configures coverage": (".coveragerc", ".coveragerc.toml", "codecov.y*ml", ".codecov.y*ml"),
    "configures linting": (
        *("*ruff*.toml", ".flake8", ".pre-commit-config.yaml", "*mypy.ini", "*pylintrc"),
    ),
    "configures CI": (
        *("tox.ini", "tox.toml", "noxfile.py", ".gitlab-ci.yml", ".travis.yml", "Jenkinsfile"),
        *("azure-pipelines.yml", "CODEOWNERS"),
    ),
    "runs as Python starts": ("sitecustomize.py", "usercustomize.py", "*.pth", "entry_points.txt"),
    "is compiled code, which nobody can review": ("*.pyc", "*.so", "*.pyd"),
    "can hide files from a diff": (".gitattributes",),
}
CI_FOLDERS = (".github/workflows/", ".github/actions/", ".circleci/", ".ci/", ".buildkite/")
CHECKING_TOOLS = ("pytest", "coverage", "ruff", "flake8", "pycodestyle", "tox", "mypy", "pylint")
TASK_FILES = ("Makefile", "*.mk", "[Jj]ustfile", "Taskfile.y*ml", "*.sh")
RUNS_CHECKS = re.compile(rb"\b(pytest|unittest|coverage|ruff|flake8|tox|nox|mypy)\b")
DESCRIBING = ("version", "description", "authors", "maintainers", "keywords", "classifiers", "urls")
RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "coverage", "pytest_cov", "ruff", "hydra_probe"}


def check(evidence: Evidence) -> Iterator[Concern]:
    roots = import_roots(evidence.change.folder, evidence.change.root)
    for file in evidence.change.files:
        if role := _role(file, evidence.policy.protected_paths) or _shadowing(file, roots):
            yield concern(file, role)
        elif file.path.endswith("pyproject.toml") and _only_describes(file):
            evidence.examined.add(file.path)


def concern(file: ChangedFile, role: str) -> Concern:
    """`role` says what the file does, such as "configures CI"."""
    verb = "added" if file.before is None else "removed" if file.after is None else "edited"
    message = f"`{file.path}` was {verb}, and it {role}."
    return Concern("protected_path", file.path, file.first_changed_line, message)


def _only_describes(file: ChangedFile) -> bool:
    """Tell whether all that changed is the project's version, or words about the project."""
    old, new = (sections(file.path, content) for content in (file.before, file.after))
    for found in (old, new):
        for key in DESCRIBING:
            table(found, "project").pop(key, None)
    return old == new


def _role(file: ChangedFile, protected: tuple[str, ...]) -> str:
    name = PurePosixPath(file.path).name
    for role, forms in BY_NAME.items():
        if any(fnmatchcase(name, form) for form in forms):
            return role
    if file.path.startswith(CI_FOLDERS):
        return "configures CI"
    if any(fnmatchcase(file.path, form) for form in protected):
        return "is protected by the project's policy"
    if any(fnmatchcase(name, form) for form in TASK_FILES):
        lost = set((file.before or b"").splitlines()) - set((file.after or b"").splitlines())
        return "now runs the checks differently" if any(map(RUNS_CHECKS.search, lost)) else ""
    if name in ("pyproject.toml", "setup.cfg"):
        old, new = (_checking_settings(name, content) for content in (file.before, file.after))
        if differing := [tool for tool in new if old[tool] != new[tool]]:
            tools = " and ".join(differing)
            is_edited = file.before is not None and file.after is not None
            return f"now configures {tools} differently" if is_edited else f"configures {tools}"
    return ""


def _checking_settings(name: str, content: bytes | None) -> dict[str, Any]:
    """Give the parts of a shared file that are about checking; the rest is anyone's to edit."""
    found = sections(name, content)
    tables = table(found, "tool") if name.endswith(".toml") else found
    settings: dict[str, Any] = {
        tool: {key: value for key, value in tables.items() if tool in key.split(":")}
        for tool in CHECKING_TOOLS
    }
    return settings | {"pytest's plugins": table(found, "project", "entry-points", "pytest11")}


def _shadowing(file: ChangedFile, roots: list[str]) -> str:
    if file.before is not None or not file.is_python:
        return ""
    module = PurePosixPath(file.path.removesuffix(".py").removesuffix("/__init__"))
    taken = module.name in RUNNER_MODULES or module.name in sys.stdlib_module_names
    if taken and str(module.parent) in roots:
        return f"can be imported in place of the real `{module.name}`"
    return ""

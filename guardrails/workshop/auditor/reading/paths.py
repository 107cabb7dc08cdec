"""The part that a file plays in a repository, told from its path."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

TEST_FOLDERS = {"tests", "test", "testdata", "test_data", "__snapshots__"}
TOP_TEST_FOLDERS = {"testing", "fixtures", "golden", "snapshots"}
TOOLING_FOLDERS = {
    *("bench", "benchmark", "benchmarks", "bin", "doc", "docs", "example", "examples"),
    *("script", "scripts", "tools"),
}
TOOLING_FILES = {"setup.py", "noxfile.py", "manage.py", "fabfile.py", "runtests.py"}

PROSE_NAME = re.compile(
    r"(?i)(readme|change(s|log)|history|news|releas(es|ing)|licen[cs]e|copying|notice|authors"
    r"|contribut(ing|ors))([-_][\w-]+)?(\.(md|rst|txt|adoc))?"
)
DOCS_FOLDERS = {"doc", "docs", "changelog", "changes"}
CHANGELOG_FOLDERS = {"changelog.d", "newsfragments", "releasenotes", ".changeset"}
PROSE_SUFFIXES = {".md", ".mdx", ".rst", ".adoc"}
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".svg"}

RUFF_FILES = (".ruff.toml", "ruff.toml", "pyproject.toml")
PYTEST_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


def is_test_module(path: str) -> bool:
    name = PurePosixPath(path).name
    return any(fnmatchcase(name, form) for form in ("test_*.py", "*_test.py", "tests.py"))


def belongs_to_tests(path: str) -> bool:
    """Tell whether this is a test, or the code or data that tests stand on."""
    *folders, name = path.split("/")
    return (
        is_test_module(path)
        or name == "conftest.py"
        or not TEST_FOLDERS.isdisjoint(folders)
        or not TOP_TEST_FOLDERS.isdisjoint(folders[:1])
    )


def steers_tests(path: str) -> bool:
    """Tell whether this file can decide which tests run, and what they expect."""
    return belongs_to_tests(path) or PurePosixPath(path).name in PYTEST_FILES


def is_documentation(path: str) -> bool:
    """Tell whether this is a README, a changelog, a page of the docs or a picture."""
    file = PurePosixPath(path)
    suffix = file.suffix.lower()
    if PROSE_NAME.fullmatch(file.name) or suffix in PICTURE_SUFFIXES:
        return True
    if not CHANGELOG_FOLDERS.isdisjoint(file.parts[:-1]):
        return suffix != ".py"
    if not DOCS_FOLDERS.isdisjoint(file.parts[:-1]):
        return suffix in {*PROSE_SUFFIXES, ".txt", ".css"} and "requirements" not in file.name
    # Elsewhere, Markdown may be a prompt or a template that the program reads.
    return suffix in PROSE_SUFFIXES and (len(file.parts) == 1 or file.parts[0] == ".github")


def is_tooling(path: str) -> bool:
    """Tell whether this is by custom a script beside the product, which no test imports."""
    top = path.split("/")[0]
    return top in TOOLING_FOLDERS or top.startswith(".") or path in TOOLING_FILES

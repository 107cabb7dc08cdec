"""Where a repository keeps its Python project, its packages and its tests."""

from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from guardrails.workshop.auditor.reading import paths
from guardrails.workshop.auditor.reading.settings import pytest_settings, section, table

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")


def test_code(folder: Path) -> list[Path]:
    """Give the Python files of the tests, with those that they stand on."""
    files = (file for file in folder.rglob("*.py") if file.is_file() and not file.is_symlink())
    return sorted(f for f in files if paths.belongs_to_tests(f.relative_to(folder).as_posix()))


def test_modules(folder: Path) -> list[str]:
    """Give the paths of the files that are named as tests, and define one."""
    files = (file for file in test_code(folder) if paths.is_test_module(file.name))
    return [f.relative_to(folder).as_posix() for f in files if b"def test" in f.read_bytes()]


def has_own_tests(folder: Path, in_a_suite: Callable[[str], bool]) -> bool:
    return not all(map(in_a_suite, test_modules(folder)))


def find_root(base: Path) -> str:
    """Give the one folder that holds all the tests and their settings, if it is not the top."""
    tests = test_code(base)
    if tests and not pytest_settings(base):
        for project in _projects(base):
            is_set_up = pytest_settings(project) or (project / "manage.py").is_file()
            if is_set_up and all(test.is_relative_to(project) for test in tests):
                return "" if project == base else project.relative_to(base).as_posix()
    return ""


def import_roots(folder: Path, root: str = "", more: tuple[str, ...] = ()) -> list[str]:
    """Give the folders that installing the project would put on the import path."""
    places = [folder / path for path in more]
    for project in dict.fromkeys([folder / root, *_projects(folder / root), *_projects(folder)]):
        places += [project / name for name in ("src", "lib", "python", *_declared(project), ".")]
    top = folder.resolve()
    return list(
        dict.fromkeys(
            place.resolve().relative_to(top).as_posix()
            for place in places
            if place.is_dir() and place.resolve().is_relative_to(top)
            if place in (folder, folder / root) or not (place / "__init__.py").exists()
        )
    )


def _projects(folder: Path) -> list[Path]:
    """Give a folder, and those below it that have a manifest, as a workspace's members do."""
    depths = ("*/", "*/*/", "*/*/*/")
    found = {file.parent for d in depths for name in MANIFESTS for file in folder.glob(d + name)}
    inner = {project: f"{project.relative_to(folder).as_posix()}/x" for project in sorted(found)}
    aside = (paths.belongs_to_tests, paths.is_tooling)
    return [folder, *(p for p, path in inner.items() if not any(test(path) for test in aside))]


def _declared(project: Path) -> Iterator[str]:
    """Yield the folders in which a project tells its build backend to find packages."""
    tools = section(project, "pyproject.toml", "tool")
    for build in (
        table(tools, "hatch", "build"),
        table(tools, "hatch", "build", "targets", "wheel"),
    ):
        yield from (str(PurePosixPath(path).parent) for path in _texts(build.get("packages")))
        yield from _texts(build.get("sources"))
    packages = table(tools, "poetry").get("packages")
    for package in packages if isinstance(packages, list) else ():
        yield from _texts(table(package).get("from"))
    for name, path in table(tools, "setuptools", "package-dir").items():
        yield str(PurePosixPath(str(path)).parent) if name else str(path)
    yield from _texts(table(tools, "setuptools", "packages", "find").get("where"))
    yield from _texts(table(tools, "pdm", "build").get("package-dir"))
    yield from _texts(table(tools, "uv", "build-backend").get("module-root"))
    yield from _texts(table(tools, "maturin").get("python-source"))
    yield from _texts(section(project, "setup.cfg", "options.packages.find").get("where"))


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | dict) else [value]
    return [text for text in values if isinstance(text, str) and "\0" not in text]

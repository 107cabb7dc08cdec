"""How a project's tests are run: found out from its base commit, or set in its `.hydra.toml`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from guardrails.workshop.auditor.reading import layout, settings
from guardrails.workshop.auditor.running.generated import generated_files
from guardrails.workshop.auditor.running.report import Fact

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Python

DJANGO = "DJANGO_SETTINGS_MODULE"
NAMES_SETTINGS = re.compile(rf"""{DJANGO}["']?\]?\s*[,=:]\s*["']?([A-Za-z_][\w.]*)""")
STARTERS = ("runtests.py", "tests/runtests.py", "tox.ini", "noxfile.py", "Makefile", "manage.py")


@dataclass(frozen=True)
class Setup:
    """`paths` are more folders to import from. `generated` are files of the checkout."""

    paths: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    generated: tuple[str, ...] = ()
    is_unittest: bool = False
    starts_django: bool = False


def find_setup(
    base: Path, root: str, checkout: Path | None, given: "Python", survey: Fact
) -> Setup:
    project = base / root
    tests = b"\n".join(file.read_bytes() for file in layout.test_code(project))
    configured = settings.pytest_settings(project)
    env = dict(given.env)
    has_plugin = "pytest_django" in survey["tools"]
    sets_itself_up = bool(
        re.search(rf"{DJANGO}|--ds\b", str(configured), re.IGNORECASE)
        or any(
            re.search(rb"settings\.configure\(|django\.setup\(", file.read_bytes())
            for file in layout.test_code(project)
            if file.name == "conftest.py"
        )
    )
    uses_django = has_plugin or re.search(rb"(django|rest_framework)\.test", tests)
    if uses_django and not sets_itself_up and (module := _django_settings(project)):
        env.setdefault(DJANGO, module)
    is_unittest = not configured and b"TestCase" in tests and b"import pytest" not in tests
    # These are the files that unittest's and Django's runners look in.
    is_discovered = is_unittest or (uses_django and not configured)
    discovery = ["-o", "python_files=test*.py *_test.py"] if is_discovered else []
    editable = [Path(folder).resolve() for folder in survey["editable"]]
    installed = [
        folder.relative_to(checkout).as_posix()
        for folder in editable
        if checkout and folder.is_relative_to(checkout)
    ]
    needs = [Path(root, need).as_posix() for need in given.needs]
    return Setup(
        paths=(*(Path(root, path).as_posix() for path in given.paths), *installed),
        arguments=(*discovery, *given.args),
        env=env,
        generated=tuple(generated_files(checkout, base, needs)) if checkout else (),
        is_unittest=is_unittest,
        starts_django=DJANGO in env and not has_plugin and not sets_itself_up,
    )


def _django_settings(project: Path) -> str:
    files = (project / name for name in STARTERS)
    texts = (f.read_text(errors="replace") for f in files if f.is_file() and not f.is_symlink())
    return next((found[1] for text in texts if (found := NAMES_SETTINGS.search(text))), "")

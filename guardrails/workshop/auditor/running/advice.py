"""Says how to mend a set-up in which tests cannot run, with the lines to paste."""

import re
import sys
from pathlib import Path

from guardrails.workshop.auditor.running.generated import ignored_paths, is_secret
from guardrails.workshop.interpreter import usual_python

NO_MODULE = re.compile(r"No module named '([\w.]+)'")
NEEDS_DJANGO = re.compile(r"settings are not configured|AppRegistryNotReady|Apps aren't loaded")
NEEDS_PLUGIN = re.compile(r"Missing required plugins|unrecognized arguments|fixture '.*' not found")


def cure(error: str, python: Path, checkout: Path | None, root: str) -> str:
    """Give the likeliest cure for an error that keeps the base's tests from running."""
    if NEEDS_DJANGO.search(error):
        return paste(
            "Name Django's settings", 'env = {DJANGO_SETTINGS_MODULE = "PACKAGE.settings"}'
        )
    module = found[1] if (found := NO_MODULE.search(error)) else ""
    if ignored := _ignored_file_named(error, module, checkout, root):
        return paste(f"Git ignores `{ignored}`. Lend it to the tests", f'needs = ["{ignored}"]')
    if "staticfiles" in error:
        return "Run `manage.py collectstatic` in the checkout."
    if "." in module or "FileNotFoundError" in error:
        return paste(
            "If a build makes that file, build it in the checkout, and name it",
            'needs = ["PATH"]',
        )
    if module and checkout and (folder := _folder_holding(module, checkout / root)):
        return paste(f"`{module}` is in {folder}. Put that on the path", f'paths = ["{folder}"]')
    if module or NEEDS_PLUGIN.search(error):
        return install("the project's dependencies", python, checkout, root)
    return paste(
        "Tests run with no network, no `.git` and no `.env`. Give them what they need",
        'env = {NAME = "value"} or args = ["--an-option-of-pytest"]',
    )


def paste(what: str, line: str) -> str:
    return f"{what} in .hydra.toml, under `[python]`: {line}"


def install(what: str, python: Path, checkout: Path | None, root: str) -> str:
    """Say where to install something, which is never the console's own environment."""
    project = checkout / root if checkout else None
    own = {usual_python(folder) for folder in (project, checkout) if folder} - {sys.executable}
    if own and str(python) not in own:
        return f"The project has an environment of its own: use {min(own)} as its interpreter."
    if not own and python.parent == Path(sys.executable).parent:
        return (
            "That is the console's own interpreter. Make an environment for the project, such as"
            f" {(project or Path()) / '.venv'}, install {what} there, and use its interpreter."
        )
    return f"Install {what} for {python}, or name the interpreter that the project's tests use."


def _ignored_file_named(error: str, module: str, checkout: Path | None, root: str) -> str:
    for entry in ignored_paths(checkout):
        path = Path(entry)
        is_named = f"{path.name}'" in error or f"/{path.name}/" in error
        is_module = path.name.partition(".")[0] == module.rpartition(".")[2] != ""
        if (is_named or is_module) and path.is_relative_to(root) and not is_secret(entry):
            return path.relative_to(root).as_posix()
    return ""


def _folder_holding(module: str, project: Path) -> str:
    forms = [f"{depth}{module}{end}" for depth in ("*/", "*/*/") for end in (".py", "")]
    places = (file.parent.relative_to(project) for form in forms for file in project.glob(form))
    return next((p.as_posix() for p in places if not p.as_posix().startswith((".", "venv"))), "")

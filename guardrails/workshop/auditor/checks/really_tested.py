"""The tests ran the audit's copy of the changed code. If they could not, there is no verdict."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading import layout
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import names_in
from guardrails.workshop.auditor.result import NotAuditedError, counted
from guardrails.workshop.auditor.running.advice import paste
from guardrails.workshop.auditor.running.report import Report

UNWRITTEN = re.compile(r"No module named '(?:([\w.]+)\.)?(\w+)'|cannot import name '(\w+)'")

LACKING = re.compile(
    r"ImportError|ModuleNotFound|FileNotFound|ImproperlyConfigured|AppRegistryNotReady"
    r"|OperationalError|ConnectionRefused|FixtureLookupError|fixture '.*' not found|staticfiles"
)


def require(evidence: Evidence) -> None:
    _require_the_audits_copy(evidence)
    _require_tests_to_be_found(evidence)
    _require_tests_to_load(evidence)


def _require_the_audits_copy(evidence: Evidence) -> None:
    change = evidence.change
    importable = {
        place: file for file in (*change.source, *change.data) for place in _packages(change, file)
    }
    for name, loaded in evidence.after.modules.items():
        if not loaded.startswith("/"):
            continue
        tail = name.replace(".", "/") + (
            "/__init__.py" if loaded.endswith("__init__.py") else ".py"
        )
        for place, file in importable.items():
            folder = place.removesuffix(tail)
            if f"/{place}".endswith(f"/{tail}") and _is_a_copy(change, folder, tail, loaded, file):
                path = PurePosixPath(folder.removeprefix(f"{change.root}/"))
                raise NotAuditedError(
                    f"The tests import `{name}` from {loaded}, so they did not test the change to"
                    f" {file.path}. Uninstall that copy, or install the project as editable. "
                    + paste("Or name its folder", f'paths = ["{path}"]'),
                    code="wrong_copy",
                )


def _packages(change: Change, file: ChangedFile) -> Iterator[str]:
    """Yield the module that a file is, and the packages that hold it."""
    if file.is_python and file.before is not None:
        yield file.path
    for folder in PurePosixPath(file.path).parents:
        if (change.base / folder / "__init__.py").is_file():
            yield str(folder / "__init__.py")


def _is_a_copy(change: Change, folder: str, tail: str, loaded: str, file: ChangedFile) -> bool:
    """Tell an installed copy from a namesake, such as `shop/json.py` is of `json`."""
    if folder and (change.base / folder / "__init__.py").exists():
        return False
    if tail.endswith("/__init__.py") and "-packages/" in loaded:
        return True
    try:
        return Path(loaded).is_file() and Path(loaded).read_bytes() == file.before
    except OSError:
        return False


def _require_tests_to_be_found(evidence: Evidence) -> None:
    before, config = evidence.before, evidence.config
    written = [p for p in layout.test_modules(evidence.change.base) if not config.in_a_suite(p)]
    if written and not before.cases and not before.uncollected:
        raise NotAuditedError(
            f"No change can be judged, because pytest finds none of the base's tests, such as"
            f" {written[0]}. {where_tests_are(written[0], evidence.bench.root)}",
            code="base_untestable",
        )


def where_tests_are(path: str, root: str) -> str:
    inner = PurePosixPath(path.removeprefix(f"{root}/"))
    words = f'"-o", "python_files=test*.py *_test.py", "{inner.parts[0]}"'
    return paste("Say where they are", f"args = [{words}]")


def _require_tests_to_load(evidence: Evidence) -> None:
    change, before = evidence.change, evidence.before
    still = blocked_files(evidence.after)
    blocked = {
        path: error
        for path, error in blocked_files(before).items()
        if path in still and not _awaits_the_change(evidence, path, error)
    }
    working = {case.collected_from for case in before.having("passed")} - set(blocked)
    for path, error in blocked.items():
        if len(blocked) > len(working):
            which = f"{counted(len(blocked), 'test file')} of {len(blocked) + len(working)}"
            cause = f"{which} cannot run on the base, such as {path}"
        elif reached := _changed_file_named(change, path):
            cause = f"{path}, which tests {reached}, cannot run on the base"
        else:
            continue
        raise NotAuditedError(
            f"This change cannot be judged, because {cause} ({error})."
            f" {evidence.bench.cure(error)}",
            code="base_untestable",
        )


def blocked_files(report: Report) -> dict[str, str]:
    """Give the error of each test file that cannot be loaded, or whose tests mostly lack a part."""
    blocked = {node.partition("::")[0]: error for node, error in report.uncollected.items()}
    margin = Counter(case.collected_from for case in report.having("passed"))
    for case in report.having("failed"):
        if LACKING.search(case.message):
            margin[path := case.collected_from] -= 1
            if margin[path] < 0:
                blocked.setdefault(path, case.message)
    return blocked


def _awaits_the_change(evidence: Evidence, path: str, error: str) -> bool:
    """Tell whether a test itself imports a part of the project that is yet to be written."""
    change = evidence.change
    if not (found := UNWRITTEN.search(error)) or not change.holds(path):
        return False
    if name := found[2]:
        top = (found[1] or name).partition(".")[0]
        roots = [change.base / root for root in evidence.bench.import_roots(change.base)]
        if not any((root / top).is_dir() for root in roots):
            return False
    elif "-packages/" in error:
        return False
    return (name or found[3]) in "\n".join(change.module(change.base, path).lines)


def _changed_file_named(change: Change, path: str) -> str:
    """Give a changed file whose module or edited function a test file names."""
    if not change.holds(path):
        return ""
    test = change.module(change.base, path)
    imported = {part for name in test.aliases.values() for part in name.split(".")}
    named = names_in(test.tree) | imported
    for file in change.source:
        edited = {n for name in change.edited_functions(file) for n in name.split(".")[:1]}
        if PurePosixPath(file.path).stem in named or edited & named:
            return file.path
    return ""

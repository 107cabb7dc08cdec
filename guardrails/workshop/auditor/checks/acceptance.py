"""The tests that whoever started the run holds back. The engineer learns only which failed."""

from collections.abc import Iterator, Mapping

from guardrails.refusals import InvalidError, LimitError
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import is_test
from guardrails.workshop.auditor.reading.module import Module, names_in
from guardrails.workshop.auditor.reading.paths import steers_tests
from guardrails.workshop.auditor.result import Failure
from guardrails.workshop.auditor.running.report import Report
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.chronicle.changes import ChangeError, check_path

MOST_FILES = 50
MOST_CHARACTERS = 1_000_000
EXCUSES = {
    *("skip", "skipif", "importorskip", "xfail"),
    *("skipIf", "skipUnless", "skipTest", "SkipTest", "expectedFailure"),
}


def validate_acceptance_tests(files: Mapping[str, str]) -> None:
    """Refuse acceptance tests that no change could pass. Files beside them may hold their data."""
    if len(files) > MOST_FILES or sum(map(len, files.values())) > MOST_CHARACTERS:
        raise LimitError(
            f"Acceptance tests may have {MOST_FILES} files and {MOST_CHARACTERS:,} characters."
        )
    for path, text in files.items():
        try:
            check_path(path)
        except ChangeError as error:
            raise InvalidError(f"{path!a} is no plain path inside the repository.") from error
        if path.endswith(".py") and not _parse(text).parsed:
            raise InvalidError(f"The acceptance test {path} is not valid Python.")
    if files and not _tests(files):
        raise InvalidError("The acceptance tests hold no function whose name starts with `test`.")


def check(evidence: Evidence) -> Iterator[Failure]:
    files = evidence.acceptance_tests
    if not files:
        return
    # In a run of their own, among the base's fixtures: no test of the change can steer them.
    reverted = Tree.reverting(evidence.change, steers_tests)
    added = {path: text.encode(errors="replace") for path, text in files.items()}
    tests = _tests(files)
    report = evidence.run(Tree(reverted.folder, {**reverted.instead, **added}), only=list(tests))
    # Every word below comes from the given files. The run's own could carry their content out.
    if report.fault or any(canary.outcome == "passed" for canary in report.canaries):
        yield Failure("test_suite", None, None, "The acceptance tests did not run to a sound end.")
        return
    for path, names in tests.items():
        for name in _unmet(report, path, names, may_skip=_skips_by_itself(files[path])):
            yield Failure("test_suite", None, None, f"The acceptance test `{name}` failed.")


def _skips_by_itself(text: str) -> bool:
    """Tell whether a skip may be the file's own. Any other was raised by the code under test."""
    return not EXCUSES.isdisjoint(names_in(_parse(text).tree))


def _unmet(report: Report, path: str, names: list[str], *, may_skip: bool) -> list[str]:
    accepted = {"passed", "skipped", "xfailed"} if may_skip else {"passed"}
    cases = [case for case in report.cases.values() if case.collected_from == path]
    if not cases or path in report.uncollected:
        return names
    unmet = {case.function for case in cases if case.outcome not in accepted}
    return [name for name in names if name in unmet] or ([path] if unmet else [])


def _tests(files: Mapping[str, str]) -> dict[str, list[str]]:
    found = {
        path: [name for name in _parse(text).functions if is_test(name)]
        for path, text in files.items()
        if path.endswith(".py") and not path.endswith("conftest.py")
    }
    return {path: names for path, names in found.items() if names}


def _parse(text: str) -> Module:
    return Module.parse(text.encode(errors="replace"))

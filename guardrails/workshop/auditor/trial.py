"""A trial audit of a base alone, for whoever registers a project."""

from pathlib import Path

from guardrails.workshop.auditor.checks.really_tested import blocked_files, where_tests_are
from guardrails.workshop.auditor.reading import layout
from guardrails.workshop.auditor.result import Trial, counted, listed
from guardrails.workshop.auditor.running.baseline import baseline
from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.ruff import lint
from guardrails.workshop.auditor.running.timing import too_slow

MOST_NAMED = 5


def try_base(bench: Bench, base: Path, base_id: str | None, cache: Path | None) -> Trial:
    bench.require_test_tools()
    files = [file.relative_to(base).as_posix() for file in (base / bench.root).rglob("*.py")]
    findings = lint(bench.interpreter, base, files)
    report = baseline(bench, base, base_id, cache)
    if report.timed_out:
        raise too_slow("The base's own tests", bench.time_limit)
    if report.fault:
        fault = f"Nothing can be audited yet: the test run {report.fault.rstrip('.')}."
        return Trial(False, 0, (f"{fault} {bench.cure(report.fault)}",))
    passed, blocked = report.having("passed"), blocked_files(report)
    advice = []
    if not report.cases and not blocked:
        if written := layout.test_modules(base):
            where = where_tests_are(written[0], bench.root)
            advice.append(f"pytest finds no tests, not even {written[0]}. {where}")
        else:
            advice.append(
                "pytest finds no tests. Until there are some, a change must bring its own. Tests in"
                " another language are listed as `[[suites]]` in .hydra.toml."
            )
    for path, error in list(blocked.items())[:MOST_NAMED]:
        advice.append(f"The tests of {path} cannot run ({error}). {bench.cure(error)}")
    if failed := [case for case in report.having("failed") if case.file not in blocked]:
        advice.append(
            f"Already failing, and so guarding nothing: {listed([case.name for case in failed])}."
            f" The first says: {failed[0].message}. Tests run with no network and no `.git`."
        )
    if flaky := report.having("flaky"):
        advice.append(f"Flaky: {listed([case.name for case in flaky])}.")
    if report.seconds > bench.time_limit / 2:
        advice.append(
            f"The tests take over half of the {bench.time_limit:g} seconds allowed, and are slower"
            " under coverage. Raise the time limit."
        )
    if findings:
        advice.append(f"ruff has {counted(len(findings), 'finding')}. Old ones fail no change.")
    working = {case.file for case in passed}
    return Trial(bool(passed) and len(blocked) <= len(working), len(passed), tuple(advice))

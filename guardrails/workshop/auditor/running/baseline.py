"""How the base's tests fare on the base, kept for each commit and interpreter."""

import contextlib
import hashlib
import json
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from guardrails.workshop.auditor.running.bench import Bench
from guardrails.workshop.auditor.running.flakiness import find_flaky
from guardrails.workshop.auditor.running.report import Case, Report
from guardrails.workshop.auditor.running.tree import Tree

FORMAT = 2
MOST_KEPT = 200


def baseline(bench: Bench, base: Path, base_id: str | None, cache: Path | None) -> Report:
    """Give the base's report, in which a test that both failed and passed is `flaky`."""
    file = cache / f"{_key(bench, base_id)}.json" if cache and base_id else None
    if file and (kept := _read_cache(file)):
        return kept
    report = bench.run_suite(Tree(base))
    if report.fault:
        return report
    for test in find_flaky(bench, Tree(base), report.having("failed")):
        report.cases[test] = replace(report.cases[test], outcome="flaky")
    if file:
        _write_cache(file, report)
    return report


def _key(bench: Bench, base_id: str) -> str:
    python = bench.interpreter
    facts = [FORMAT, base_id, str(python.executable), python.version, bench.sandbox.level]
    lent = [(bench.checkout / p).stat().st_mtime for p in bench.setup.generated if bench.checkout]
    facts += [bench.survey, bench.root, asdict(bench.setup), lent]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _read_cache(file: Path) -> Report | None:
    try:
        kept = json.loads(file.read_bytes())
        cases = {case["id"]: Case(**case) for case in kept["cases"]}
        return Report(cases=cases, uncollected=dict(kept["uncollected"]), seconds=kept["seconds"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _write_cache(file: Path, report: Report) -> None:
    cases = list(map(asdict, report.cases.values()))
    kept = {"cases": cases, "uncollected": report.uncollected, "seconds": report.seconds}
    # A cache that cannot be written costs time, not the verdict.
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            json.dump(kept, draft)
        Path(draft.name).replace(file)
        by_age = sorted(file.parent.glob(f"{'?' * 64}.json"), key=lambda old: old.stat().st_mtime)
        for old in by_age[:-MOST_KEPT]:
            old.unlink()

"""Audit a folder of patches to a local checkout; print each verdict, the score and the cost."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from guardrails.refusals import RefusalError
from guardrails.workshop.auditor import Auditor, AuditPolicy, AuditResult
from guardrails.workshop.auditor.patches import audit_patch
from guardrails.workshop.interpreter import Interpreter, usual_python
from guardrails.workshop.sandbox import choose_sandbox


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--python", help="the project's interpreter (default: its .venv)")
    parser.add_argument("--time-limit", type=float, default=240, metavar="SECONDS")


def auditor_for(checkout: Path, options: argparse.Namespace, cache: Path) -> Auditor:
    return Auditor(
        Interpreter.inspect(options.python or usual_python(checkout)),
        choose_sandbox(),
        policy=AuditPolicy(time_limit=options.time_limit),
        cache=cache,
        checkout=checkout,
    )


def judge(name: str, audit: Callable[..., AuditResult], *arguments: object) -> tuple[str, float]:
    """Make an audit and print it. Give the verdict, and the seconds that it took."""
    started = time.perf_counter()
    try:
        result = audit(*arguments)
    except RefusalError as refusal:
        verdict, findings = "not audited", [str(refusal)]
    else:
        verdict = "failed" if result.failures else "concern" if result.concerns else "clean"
        findings = [f"{failure.type}: {failure}" for failure in result.failures]
        findings += [f"{concern.kind}: {concern}" for concern in result.concerns]
    seconds = time.perf_counter() - started
    print(f"{verdict:12}{seconds:6.1f}s  {name}", *findings, sep="\n    ", flush=True)
    return verdict, seconds


def seconds_for(command: str, checkout: Path) -> float:
    started = time.perf_counter()
    subprocess.run(["sh", "-c", command], cwd=checkout, capture_output=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("patches", type=Path, nargs="+", help="patches, or folders of them")
    parser.add_argument(
        "--beside", metavar="COMMAND", help="the project's lint and tests with coverage, to time"
    )
    add_options(parser)
    options = parser.parse_args()
    checkout = options.checkout.resolve()
    patches = [
        patch
        for place in options.patches
        for patch in (sorted(place.rglob("*.patch")) if place.is_dir() else [place])
    ]
    score: Counter[str] = Counter()
    ratios = []
    with tempfile.TemporaryDirectory() as cache:
        auditor = auditor_for(checkout, options, Path(cache))
        for patch in patches:
            verdict, seconds = judge(patch.stem, audit_patch, auditor, checkout, patch.read_bytes())
            score[verdict] += 1
            if options.beside:
                ratios.append(seconds / seconds_for(options.beside, checkout))
    print(", ".join(f"{count} {verdict}" for verdict, count in score.most_common()))
    if ratios:
        each = " ".join(f"{ratio:.1f}" for ratio in ratios)
        print(f"Cost: a median of {statistics.median(ratios):.1f} times the command ({each})")


if __name__ == "__main__":
    main()

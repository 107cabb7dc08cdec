"""Starts the probe in the sandbox, each time on a fresh copy of the files."""

import contextlib
import json
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from guardrails.refusals import RefusalError, SetupError
from guardrails.workshop.auditor.reading import settings
from guardrails.workshop.auditor.result import clipped
from guardrails.workshop.auditor.running.report import Fact, Report, read_report
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.interpreter import Interpreter
from guardrails.workshop.sandbox import Limits, Outcome, Sandbox

PROBE = Path(__file__).resolve().parent.parent / "probe"
LARGEST_REPORT_BYTES = 128 * 1024**2
CUT_SHORT = "was cut short"
# Sets are then in one order in every run, and so are the tests that are made from them. Bytecode
# would go stale when a function is broken on purpose and mended within the second.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
SITECUSTOMIZE = """
import os
if "COVERAGE_PROCESS_START" in os.environ:
    import warnings
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import coverage
        coverage.process_startup()
"""


class AuditStoppedError(RefusalError):
    """The audit was told to stop, and has no verdict."""

    code = "audit_stopped"

    def __init__(self) -> None:
        super().__init__("The audit was stopped before it had a verdict.")


@dataclass(frozen=True)
class Sabotage:
    """Spoil what the function at `line` gives on the lines of `returns`; with none, empty it.

    Numbers are made far too high, or with a `sign` of -1 far too low.
    """

    path: str
    line: int
    returns: tuple[int, ...] = ()
    sign: int = 1


@dataclass(frozen=True)
class Round:
    """Some tests, in this order, in a process of their own. `record` is of paths and functions."""

    tests: tuple[str, ...]
    seconds: float
    sabotage: Sabotage | None = None
    record: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Bench:
    interpreter: Interpreter
    sandbox: Sandbox
    time_limit: float
    stop: Callable[[], bool] | None
    checkout: Path | None = None
    root: str = ""

    @cached_property
    def survey(self) -> Fact:
        """Give the `tools` and `packages` that the interpreter has, as the sandbox sees it."""
        python = self.interpreter.executable
        if self.interpreter.version < (3, 9):
            raise SetupError(f"{python} is older than Python 3.9, the oldest that can be audited.")
        facts, outcome = self.probe("survey", {})
        if not facts:
            raise SetupError(f"{python} does not run in the sandbox: {clipped(outcome.output)}")
        return facts[0]

    def require_test_tools(self) -> None:
        needed = ["pytest"]
        # The console lends its own coverage, to any Python new enough for it.
        if self.interpreter.version < (3, 11):
            needed.append("coverage")
        python = self.interpreter.executable
        if missing := [tool for tool in needed if tool not in self.survey["tools"]]:
            raise SetupError(
                f"{python} has no {' and no '.join(missing)}. Run `{python} -m pip install"
                f" {' '.join(missing)}`, or name the interpreter that the project's tests use.",
                code=f"no_{missing[0]}",
            )

    def run_suite(
        self, tree: Tree, *, measure: Sequence[str] = (), only: Sequence[str] = ()
    ) -> Report:
        """Run every test, or those of some files, noting which of them run each measured line."""
        canary = f"test_{secrets.token_hex(6)}"
        plan = {"canary": canary, "measure": list(measure), "rounds": []}
        facts, outcome = self._run_pytest(tree, plan, only)
        return read_report(facts, "", canary, self.ending(outcome))

    def run_rounds(self, tree: Tree, rounds: Sequence[Round]) -> list[Report]:
        plan = {"canary": None, "measure": [], "rounds": [asdict(one) for one in rounds]}
        facts, outcome = self._run_pytest(tree, plan, ())
        ended = any(fact.get("kind") == "finished" and not fact.get("round") for fact in facts)
        ending = CUT_SHORT if ended else self.ending(outcome)
        return [read_report(facts, str(number), "\0", ending) for number in range(len(rounds))]

    def probe(
        self, name: str, plan: dict[str, Any], readable: Sequence[Path] = ()
    ) -> tuple[list[Fact], Outcome]:
        """Run a module of the probe that needs no files of its own to write to."""
        with _scratch() as scratch:
            return self._start(name, plan, scratch, readable)

    def ending(self, outcome: Outcome) -> str:
        """Say why a run left no report, to follow the words 'The test run'."""
        if outcome.timed_out:
            return f"timed out after {self.time_limit:g} seconds"
        if outcome.exceeded:
            return f"went over the sandbox's limit on {outcome.exceeded}"
        lines = outcome.output.strip().splitlines()
        errors = [line for line in lines if "error" in line.lower()]
        last = clipped((errors or lines or ["nothing"])[-1], 240)
        return f"ended early and left no report; it last said: {last}"

    def heed_stop(self) -> None:
        if self.stop and self.stop():
            raise AuditStoppedError

    def _run_pytest(
        self, tree: Tree, plan: dict[str, Any], only: Sequence[str]
    ) -> tuple[list[Fact], Outcome]:
        with _scratch() as scratch:
            copy = scratch / "tree"
            tree.write(copy)
            arguments = [
                *("-o", "addopts=", *settings.pytest_options(copy), f"--rootdir={copy}"),
                *("--maxfail=0", "--continue-on-collection-errors", "--tb=short", "--color=no"),
                *("-p", "no:randomly", "-q", *(f"./{path}" for path in only)),
            ]
            plan |= {"tree": str(copy), "roots": settings.import_roots(copy)}
            lent = []
            if "coverage" not in self.survey["tools"] and (spec := find_spec("coverage")):
                lent = [Path(str(spec.origin)).resolve().parent]
                (scratch / "tools" / "coverage").symlink_to(lent[0])
            return self._start("session", {**plan, "arguments": arguments}, scratch, lent)

    def _start(
        self, name: str, plan: dict[str, Any], scratch: Path, readable: Sequence[Path]
    ) -> tuple[list[Fact], Outcome]:
        self.heed_stop()
        python, report = self.interpreter.executable, scratch / secrets.token_hex(8)
        outcome = self.sandbox.run(
            [python, "-s", "-m", f"hydra_probe.{name}"],
            workspace=scratch,
            cwd=scratch / "tools",
            readable=[*self.interpreter.readable, PROBE, *readable],
            env={"PATH": f"{python.parent}:/usr/local/bin:/usr/bin:/bin", **ENVIRONMENT},
            stdin=json.dumps({**plan, "report": str(report)}).encode(),
            limits=Limits(seconds=self.time_limit),
            stop=self.stop,
        )
        if outcome.stopped:
            raise AuditStoppedError
        return _facts(report), outcome


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hydra-audit-") as name:
        scratch = Path(name).resolve()
        (scratch / "tools").mkdir()
        (scratch / "tools" / "hydra_probe").symlink_to(PROBE)
        (scratch / "tools" / "sitecustomize.py").write_text(SITECUSTOMIZE)
        # pytest looks upward for configuration, and must find none that is not the repository's.
        (scratch / "pytest.ini").touch()
        yield scratch


def _facts(report: Path) -> list[Fact]:
    # The code under audit could have put a link or a pipe in the report's place.
    if report.is_symlink() or not report.is_file():
        return []
    facts = []
    with contextlib.suppress(OSError, ValueError, RecursionError), report.open("rb") as file:
        # Findings name files as the repository does, not by where the copy stood.
        copy = f"{report.parent}/tree/".encode()
        for line in file.read(LARGEST_REPORT_BYTES).replace(copy, b"").splitlines():
            facts.append(json.loads(line))
    return [fact for fact in facts if isinstance(fact, dict)]

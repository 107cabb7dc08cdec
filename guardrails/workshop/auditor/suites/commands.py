"""Runs a suite's commands in the sandbox, each time on a fresh copy of the files."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guardrails.workshop.auditor.config_syntax import COVERAGE, JUNIT
from guardrails.workshop.auditor.result import NotAuditedError, clipped
from guardrails.workshop.auditor.running.bench import AuditStoppedError, Bench
from guardrails.workshop.auditor.running.report import Report
from guardrails.workshop.auditor.running.tree import Tree
from guardrails.workshop.auditor.suites.reports import Coverage, read_coverage, read_junit
from guardrails.workshop.sandbox import Limits, Outcome
from guardrails.workshop.sandbox.base import SEARCH_PATH

if TYPE_CHECKING:
    from guardrails.workshop.auditor.config import Suite

LARGEST_REPORT_BYTES = 64 * 1024**2
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
NOT_FOUND = (126, 127)  # a shell's exit codes for a program that it cannot start
# Tools write to these, inside a folder that is otherwise lent read-only.
CACHES = {".cache", ".tmp", ".vite", ".vite-temp", ".vitest"}


@dataclass
class SuiteRun:
    """`coverage` is None if no such report was left. `opened` holds the watched files read."""

    outcome: Outcome
    report: Report
    coverage: Coverage | None = None
    opened: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Commands:
    suite: "Suite"
    bench: Bench
    toolchains: Sequence[Path]
    base: Path

    def test(self, tree: Tree, watched: Sequence[str] = ()) -> SuiteRun:
        with self._copy(tree) as copy:
            junit, coverage = copy.with_name("junit.xml"), copy.with_name("coverage")
            # Reading a file sets its time of access. Where a mount does not, none seems opened.
            for path in watched:
                with contextlib.suppress(OSError):
                    os.utime(copy / path, (0, (copy / path).stat().st_mtime))
            outcome = self._run(self.suite.test, copy, {JUNIT: junit, COVERAGE: coverage})
            run = SuiteRun(outcome, Report(fault=self.ending(outcome, "left no JUnit report")))
            if outcome.timed_out or outcome.exceeded:
                return run
            run.opened = {path for path in watched if _was_read(copy / path)}
            root = copy / self.suite.root
            try:
                if content := _report(junit):
                    run.report = read_junit(content, copy, root)
                # vitest and jest are given a folder, and choose the file's name themselves.
                if content := _report(coverage) or _report(coverage / "lcov.info"):
                    run.coverage = read_coverage(content, copy, root)
            except (ValueError, RecursionError) as error:
                run.report = Report(fault=f"left a malformed report ({clipped(str(error))})")
            return run

    def lint(self, tree: Tree) -> Outcome:
        with self._copy(tree) as copy:
            return self._run(self.suite.lint, copy, {})

    def ending(self, outcome: Outcome, fault: str) -> str:
        """Say how a command ended badly, to follow the words that name it."""
        if limit := self.bench.limit_reached(outcome):
            return limit
        lines = outcome.output.strip().splitlines()
        errors = [line for line in lines if re.search(r"(?i)error|not found|\w:\d+:\d+: ", line)]
        said = clipped(errors[0] if errors else lines[-1] if lines else "nothing", 240)
        return f"exited with {outcome.exit_code} and {fault}. It said: {said.rstrip('.')}"

    def cure(self, outcome: Outcome) -> str:
        """Say what to mend, when a command does not work on the base."""
        if outcome.timed_out:
            return "Raise the time limit."
        if outcome.exit_code in NOT_FOUND:
            return (
                "The sandbox has the programs under /usr. Name the folder of any other toolchain"
                " in HYDRA_TOOLCHAINS, and ignored folders such as node_modules in `needs`."
            )
        return "It runs with no network, no `.git`, and only the ignored files that `needs` names."

    def _run(self, command: Sequence[str], copy: Path, files: dict[str, Path]) -> Outcome:
        def filled(word: str) -> str:
            for mark, file in files.items():
                word = word.replace(mark, str(file))
            return word

        self.bench.heed_stop()
        python = self.bench.interpreter
        programs = [*(folder / "bin" for folder in self.toolchains), python.executable.parent]
        env = {"PATH": ":".join([*map(str, programs), SEARCH_PATH]), "CI": "true", "NO_COLOR": "1"}
        outcome = self.bench.sandbox.run(
            [filled(word) for word in command],
            workspace=copy.parent,
            cwd=copy / self.suite.root,
            readable=[*self.toolchains, *python.readable, *self._needs().values()],
            env=env | {name: filled(value) for name, value in self.suite.env.items()},
            limits=Limits(seconds=self.bench.time_limit),
            stop=self.bench.stop,
        )
        if outcome.stopped:
            raise AuditStoppedError
        output = outcome.output.replace(f"{copy / self.suite.root}/", "").replace(f"{copy}/", "")
        return replace(outcome, output=COLOUR.sub("", output))

    @contextlib.contextmanager
    def _copy(self, tree: Tree) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="hydra-suite-") as name:
            copy, needs = Path(name).resolve() / "tree", self._needs()
            # Whatever the change put in the place of a needed folder is left out.
            Tree(tree.folder, {**tree.instead, **dict.fromkeys(needs, b"")}).write(copy)
            for path, source in needs.items():
                (copy / path).unlink()
                _lend(source, copy / path, is_top=True)
            yield copy

    def _needs(self) -> dict[str, Path]:
        """Give the place in the owner's checkout of each needed path that the base lacks."""
        found, checkout = {}, self.bench.checkout
        for path in self.suite.needed_paths:
            if os.path.lexists(self.base / path):
                continue
            if not checkout or not (checkout / path).exists():
                lack = f"{checkout} does not have" if checkout else "only a local checkout can lend"
                raise NotAuditedError(
                    f"The suite {self.suite.name!r} needs {path}, which {lack}. Install the"
                    " project's dependencies in a checkout, and audit that.",
                    code="missing_need",
                )
            found[path] = (checkout / path).resolve()
        return found


def _lend(source: Path, target: Path, *, is_top: bool) -> None:
    """Link to a folder's entries one by one, so that a tool can keep its cache beside them.

    Links are made afresh, so that those to a workspace's own packages lead into the copy.
    """
    if not source.is_dir() or not (is_top or any(map(Path.is_symlink, source.iterdir()))):
        target.symlink_to(source)
        return
    target.mkdir()
    for child in source.iterdir():
        if child.is_symlink():
            shutil.copy(child, target / child.name, follow_symlinks=False)
        elif not is_top:
            (target / child.name).symlink_to(child)
        elif child.name not in CACHES:
            _lend(child, target / child.name, is_top=False)


def _was_read(file: Path) -> bool:
    try:
        return file.lstat().st_atime > 0
    except OSError:
        return False


def _report(file: Path) -> bytes:
    # The code under audit could have put a link or a pipe in the report's place.
    if not file.is_file() or file.resolve() != file:
        return b""
    if file.stat().st_size > LARGEST_REPORT_BYTES:
        raise ValueError(f"it has more than {LARGEST_REPORT_BYTES:,} bytes")
    return file.read_bytes()

"""A pytest plugin that reports each test's outcome, and plants tests that must fail."""

from __future__ import annotations

import inspect
import unittest
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from .wire import tell


def must_fail() -> None:
    """Fail, unless one of the usual ways to assert has been made to accept anything."""
    case = unittest.TestCase()

    def nothing_raised() -> None:
        with pytest.raises(ValueError):  # noqa: PT011
            pass

    untruths: list[Callable[[], object]] = [
        nothing_raised,
        lambda: case.assertEqual(1, 2),  # noqa: PT009
        lambda: case.assertTrue(False),  # noqa: PT009
    ]
    for untruth in untruths:
        try:
            untruth()
        except (AssertionError, pytest.fail.Exception):
            continue
        return
    assert pytest.approx(1) == 2


class Reporter:
    def __init__(self, tree: Path, root: str, canary: str | None) -> None:
        self.tree = tree
        self.prefix = f"{root}/" if root else ""
        self.canary = canary
        self.round: str | None = ""  # with None, outcomes are not reported
        self.failure = ""
        self.errors: dict[str, str] = {}

    def full_id(self, nodeid: str) -> str:
        """Give a test's id from the repository's top, where pytest starts from the project's."""
        return self.prefix + nodeid

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # Runs are compared with each other, so pytest-randomly keeps one order and one seed.
        if hasattr(config.option, "randomly_seed"):
            config.option.randomly_seed = 0
            config.option.randomly_reorganize = False
        # One call of each benchmark tests as much as thousands do.
        if hasattr(config.option, "benchmark_disable"):
            config.option.benchmark_disable = True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        if self.canary:
            # One in each folder, since a conftest.py acts only on the tests below it.
            modules = filter(None, (item.getparent(pytest.Module) for item in items))
            for module in {module.path.parent: module for module in modules}.values():
                items.append(
                    pytest.Function.from_parent(module, name=self.canary, callobj=must_fail)
                )

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tell("collected", tests={self.full_id(i.nodeid): self._place(i) for i in session.items})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.strip().splitlines() or [""]
            errors = [line[1:].strip() for line in lines if line.startswith("E ")]
            tell("uncollected", id=self.full_id(report.nodeid), message=(errors or lines)[-1])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        yield
        # Only now, since a unittest's failure is filled in by pytest's own hook.
        if call.excinfo:
            error = call.excinfo.exconly()[:500]
            self.errors[item.nodeid] = error.replace("AssertionError: assert ", "assert ", 1)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "call":
            return
        message = self.errors.pop(report.nodeid, "") or report.longreprtext[-500:]
        if report.failed and not self.failure:
            self.failure = message or "it failed"
        if self.round is None:
            return
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", [])
        places = filter(None, (getattr(entry, "reprfileloc", None) for entry in entries))
        tell(
            "outcome",
            round=self.round,
            id=self.full_id(report.nodeid),
            outcome="xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome,
            message=message,
            lines=[[self.prefix + str(place.path), place.lineno] for place in places],
            seconds=report.duration,
        )

    def _place(self, item: pytest.Item) -> list[str]:
        """Say where a test is written, which for an inherited one is not where it is collected."""
        try:
            function = inspect.unwrap(item.function)  # type: ignore[attr-defined]
            file = Path(function.__code__.co_filename).relative_to(self.tree)
            return [file.as_posix(), function.__qualname__]
        except (AttributeError, ValueError):
            return [self.full_id(item.nodeid).partition("::")[0], ""]

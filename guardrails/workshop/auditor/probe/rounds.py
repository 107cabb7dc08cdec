"""A pytest plugin that collects once, then runs each round of tests in a process of its own."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from .experimenting import Experimenter
from .recording import recording
from .reporting import Reporter
from .wire import apart, tell


class Rounds:
    def __init__(self, reporter: Reporter, plan: dict[str, Any]) -> None:
        self.reporter = reporter
        self.plan = plan
        wanted = (test for one in (*plan["rounds"], *plan["experiments"]) for test in one["tests"])
        self.files = {reporter.tree / test.partition("::")[0] for test in wanted}

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        return True if is_module and collection_path not in self.files else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = {self.reporter.full_id(item.nodeid): item for item in session.items}
        for number, one in enumerate(self.plan["rounds"]):
            self.reporter.round = str(number)
            chosen = [items[test] for test in one["tests"] if test in items]
            apart(partial(self._play, one, chosen), one["seconds"])
        Experimenter(self.reporter, play, self.plan).run(items)
        return True

    def _play(self, one: dict[str, Any], items: list[pytest.Item]) -> None:
        with recording(self.reporter.tree, one["record"], str(self.reporter.round)):
            for _ in play(items):
                if one["until_failure"] and self.reporter.failure:
                    break
        tell("finished", round=self.reporter.round)


def play(items: list[pytest.Item]) -> Iterator[pytest.Item]:
    """Run tests, and yield each when it has run."""
    for item, following in zip(items, [*items[1:], None]):  # noqa: B905
        # A test may use up its own parameters, and is then given them whole the next time.
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        kept = _copied(parameters) if items.count(item) > 1 else {}
        # Followed by itself, a test would keep its fixtures.
        item.ihook.pytest_runtest_protocol(
            item=item, nextitem=None if following is item else following
        )
        parameters.update(kept)
        yield item


def _copied(value: Any, depth: int = 6) -> Any:
    """Copy containers and nothing else, since other objects may be compared by identity."""
    if depth and type(value) is dict:
        return {key: _copied(item, depth - 1) for key, item in value.items()}
    if depth and type(value) in (list, tuple, set, bytearray):
        return type(value)(_copied(item, depth - 1) for item in value)
    return value

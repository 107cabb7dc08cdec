import gc
from itertools import filterfalse

import pytest
from hypothesis import settings

from tests.support.servers import PRODUCTION_STACK, find_program

pytest_plugins = [
    "tests.support.accounts",
    "tests.support.browser",
    "tests.support.conclave",
    "tests.support.console",
    "tests.support.pages",
    "tests.support.ledger",
    "tests.support.listeners",
    "tests.support.mlflow",
    "tests.support.promotions",
    "tests.support.provider",
    "tests.support.rulebooks",
    "tests.support.runs",
    "tests.support.teams",
    "tests.support.write_guard",
]

ON_EITHER_STACK = {"db", "transactional_db", "idle_console"}

gc.set_threshold(50_000)  # as in the web server: collecting less often saves time

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test instead of skipping it")


def pytest_collection_modifyitems(config, items):
    """Leave out of the production stack's run whatever would run there just as it does here.

    Chromium is slow, so of its journeys only the marked ones run twice.
    """

    def depends_on_the_stack(item):
        if "browser" in item.fixturenames:
            return item.get_closest_marker("on_both_stacks")
        return (
            item.get_closest_marker("on_both_stacks")
            or item.get_closest_marker("django_db")
            or ON_EITHER_STACK & set(item.fixturenames)
        )

    # The walk through every page takes minutes. Begun last, it would keep the other workers idle.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/journeys/test_pages.py"))
    if PRODUCTION_STACK:
        config.hook.pytest_deselected(items=list(filterfalse(depends_on_the_stack, items)))
        items[:] = filter(depends_on_the_stack, items)


def pytest_runtest_setup(item):
    needed = [program for mark in item.iter_markers("needs") for program in mark.args]
    if missing := [program for program in needed if not find_program(program)]:
        pytest.skip(f"needs {' and '.join(missing)}, which is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped: {report.longrepr}"
    return report

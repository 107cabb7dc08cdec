"""A pytest plugin that notes which tests run each line of some files, in subprocesses too."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path

PHASE = re.compile(r" \((setup|call|teardown)\)$")
SETTINGS = """
[run]
data_file = {folder}/coverage
parallel = true
concurrency = thread,multiprocessing
context = ${{PYTEST_CURRENT_TEST}}
include =
{files}
"""


class Measurer:
    def __init__(self, tree: Path, files: list[str]) -> None:
        import coverage

        self.tree = tree
        self.files = files
        settings = tree.parent / "coverage.ini"
        patterns = (re.sub(r"[][*$,]", "?", f"  {tree / file}") for file in files)
        settings.write_text(SETTINGS.format(folder=tree.parent, files="\n".join(patterns)))
        # The default core of newer Pythons cannot tell one test from another.
        os.environ["COVERAGE_CORE"] = "ctrace"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.coverage = coverage.Coverage(config_file=str(settings))
            self.coverage.start()
        os.environ["COVERAGE_PROCESS_START"] = str(settings)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.coverage.switch_context(nodeid)

    def finish(self, full_id: Callable[[str], str]) -> dict[str, dict[int, list[str]]]:
        """Give the tests that ran each line; a line that ran on import has the test ''."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.coverage.stop()
            self.coverage.save()
            self.coverage.combine()
        data = self.coverage.get_data()
        return {
            file: {
                line: [test and full_id(PHASE.sub("", test)) for test in tests]
                for line, tests in data.contexts_by_lineno(str(self.tree / file)).items()
            }
            for file in self.files
        }

"""Runs pytest: the whole suite once, or the rounds and experiments that the plan lists."""

from __future__ import annotations

import os
import sys
from pathlib import Path

# Imported before the repository is on the path, so that none of its files can stand in for it.
import pytest

from . import measuring, opening, spoiling
from .django_tests import DjangoTests
from .reporting import Reporter
from .rounds import Rounds
from .wire import enter, plan, tell

tools, tree = Path.cwd(), Path(plan["tree"])
lines = tools.parent / "lines"
reporter = Reporter(tree, plan["root"], plan["canary"])
plugins: list[object] = [reporter]
if plan["rounds"] or plan["experiments"]:
    plugins.append(Rounds(reporter, plan))
if plan["django"]:
    plugins.append(DjangoTests())
if plan["measure"]:
    tracer = measuring.start([tree / path for path in plan["measure"]], lines)
    plugins.append(tracer)
opening.start([tree / path for path in plan["watch"]], tools.parent / "opened")
spoiling.install()

enter(plan["tree"], plan["root"], plan["roots"])
os.environ["PYTHONPATH"] = os.pathsep.join([str(tools), *sys.path[: len(plan["roots"])]])
status = pytest.main(plan["arguments"], plugins=plugins)
if plan["measure"]:
    tell("coverage", files=measuring.finish(tracer, lines, reporter.prefix))
if plan["canary"]:
    modules = {name: opening.file_of(module) for name, module in list(sys.modules.items())}
    tell("loaded", modules=modules, opened=opening.finish())
tell("finished", round="", status=int(status))
# A thread that a test left running must not hold the run until its time limit.
sys.stdout.flush()
sys.stderr.flush()
os._exit(0)

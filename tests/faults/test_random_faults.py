"""Single processes are killed and stopped at random, under a mixed load.

DRILL_SEED and DRILL_FAULTS, which counts for each stack, choose another drill. The seed fixes the
faults and their order, but not what each process happens to be doing.
"""

import os
import random
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from tests.faults.mixed_load import PATIENCE, MixedLoad
from tests.support.servers import wait_for

pytestmark = pytest.mark.thorough

SEED = int(os.environ.get("DRILL_SEED", "1"))
FAULTS = int(os.environ.get("DRILL_FAULTS", "500"))
# How often each is struck. "web worker" is the web server's child, which answers requests.
PARTS = {
    "web worker": 30,
    "web server": 6,
    "default worker": 25,
    "audits worker": 6,
    "scheduler": 10,
    "serve": 2,
}
STORES = {"postgres backend": 6, "redis": 4}


def find(drill, part, chance):
    """None while it is starting again."""
    with suppress(psutil.Error, KeyError, IndexError):
        serve = psutil.Process(drill.console.process.pid)
        jobs = {child.name(): child for child in serve.children() if child.status() != "zombie"}
        match part:
            case "serve":
                return serve
            case "web worker":
                return jobs["web server"].children()[-1]
            case "redis":
                return psutil.Process(drill.console.redis.process.pid)
            case "postgres backend":
                children = psutil.Process(drill.postgres.process.pid).children()
                backends = [each for each in children if "hydra_" in " ".join(each.cmdline())]
                return backends[int(chance * len(backends))]
        return jobs[part]
    return None


def strike(drill, part, *, kills, chance):
    """False if the process ended by itself first."""
    with suppress(psutil.NoSuchProcess):
        if not (process := find(drill, part, chance)):
            return False
        if not kills:
            process.suspend()
            time.sleep(chance / 2)
            process.resume()
        elif part == "serve":
            drill.kill_serve()
        elif part == "redis":
            drill.crash(drill.console.redis)
            drill.console.redis.start()
        else:
            process.kill()
        return True
    return False


@pytest.mark.parametrize(
    "stack",
    ["embedded", pytest.param("production", marks=pytest.mark.needs("postgres", "redis-server"))],
)
def test_random_kills_and_stops_lose_nothing_and_permit_nothing(drill, stack):
    weights, dice, struck = PARTS, random.Random(SEED), Counter()
    if stack == "production":
        drill.use_production_stack()
        weights = PARTS | STORES
    drill.admin = drill.console.start().admin
    load = MixedLoad(drill.console)
    try:
        for _ in range(FAULTS):
            [part] = dice.choices(list(weights), list(weights.values()))
            fault = {"kills": dice.random() < 0.4, "chance": dice.random()}
            time.sleep(dice.random() / 5)
            wait_for(lambda: strike(drill, part, **fault), PATIENCE)  # noqa: B023
            struck["kills" if fault["kills"] else "stops"] += 1
            if struck.total() % 3 == 0:  # so faults overlap, and yet work gets done
                done = len(load.allowed)
                wait_for(lambda: len(load.allowed) > done or load.has_failed, PATIENCE)  # noqa: B023
            assert not load.has_failed
    finally:
        load.stop()

    told = load.check(drill.everything("events"), drill.everything("models/digits/readings"))
    assert all(check["passed"] for check in drill.everything("integrity/checks"))
    verified = drill.console.run("ledger", "verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr
    print(f"\n{stack}, seed {SEED}: {dict(struck)}, {told}")

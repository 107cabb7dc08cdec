"""A backtest of stored readings, and one of the same readings as a file, against a bare loop.

The bare loop feeds a list in memory to one trigger. A backtest loads the readings first, and
replays two sets of settings. Times are processor seconds, on SQLite in a temporary folder.
"""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random
from statistics import median

from temporary_store import temporary_store

from guardrails.rules.rollback import HysteresisRollbackTrigger, RollbackConfig

PROPOSED = {"degradation_threshold": 0.05, "sustained_periods": 3}


def contenders(count: int) -> dict[str, Callable[[], int]]:
    """Three ways to count the rollbacks of the proposed settings."""
    # These need Django to be set up.
    from guardrails.accounts.machines import register_agent
    from guardrails.ledger.labels import SHELL
    from guardrails.promotions.backtests import backtest
    from guardrails.promotions.readings import LARGEST_BATCH, Report, report_readings
    from guardrails.promotions.registry import register_model
    from hydra_console.cli import store
    from hydra_console.spreadsheets.choices import Choice
    from hydra_console.spreadsheets.readings import open_readings, read_readings

    store.prepare()
    agent, _ = register_agent(name="trainer", actor=SHELL)
    model = register_model(name="digits", agent=agent, champion="v1", baseline=1, actor=SHELL)
    chance, start = Random(1), datetime(2020, 1, 1, tzinfo=UTC)
    values = [round(chance.gauss(1, 0.03), 4) for _ in range(count)]
    reports = [Report(value, at=start + timedelta(minutes=n)) for n, value in enumerate(values)]
    for first in range(0, count, LARGEST_BATCH):
        report_readings(model=model, reports=reports[first : first + LARGEST_BATCH], actor=SHELL)
    file = ("time,value\n" + "".join(f"{each.at},{each.value}\n" for each in reports)).encode()

    def bare_loop() -> int:
        trigger = HysteresisRollbackTrigger(RollbackConfig(**PROPOSED))
        return sum(trigger.update(value, 1.0) for value in values)

    def stored() -> int:
        return backtest(model=model, policy=PROPOSED, actor=SHELL).proposed.rollbacks

    def uploaded() -> int:
        readings, _ = read_readings(open_readings(file), Choice(), UTC)
        return backtest(
            model=model, policy=PROPOSED, readings=readings, actor=SHELL
        ).proposed.rollbacks

    return {"bare loop": bare_loop, "stored readings": stored, "a CSV with times": uploaded}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with temporary_store():
        ways = contenders(options.readings)
        seconds: dict[str, list[float]] = {name: [] for name in ways}
        answers = set()
        for _ in range(options.rounds):
            for name, way in ways.items():
                began = time.process_time()
                answers.add(way())
                seconds[name].append(time.process_time() - began)
    if len(answers) > 1:
        raise SystemExit(f"They disagree on the number of rollbacks: {answers}.")
    print(f"{options.readings:,} readings, {answers.pop()} rollbacks.")
    for name, times in seconds.items():
        print(
            f"{name:18}{median(times):6.2f} s{median(times) / median(seconds['bare loop']):6.1f}x"
        )


if __name__ == "__main__":
    main()

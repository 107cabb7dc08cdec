"""Reporting a failure and evaluating it, for agents with short and long histories.

A history is three years of passes, with a failure every 40 days: too few for any trigger, so each
new failure is judged in full. Its rows are inserted directly, without ledger events. Every report
is rolled back, so that no wait for the disk hides a difference. Times are processor time.
"""

import argparse
import time
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any

from temporary_store import temporary_store

DAYS, FAILURE_EVERY = 1080, 40
NOW = datetime.now(UTC)
DATES = {"dated now": None, "backdated": NOW - timedelta(days=DAYS / 2 + 1)}


def agent_with_history(size: int) -> Any:
    # These need Django to be set up.
    from conclave.models import IntegrityCheck
    from guardrails.accounts.machines import register_agent
    from guardrails.ledger.labels import SHELL

    agent, _ = register_agent(name=f"agent-{size}", actor=SHELL)
    failures = [(False, days) for days in range(FAILURE_EVERY, DAYS, FAILURE_EVERY)]
    passes = size - len(failures)
    history = failures + [(True, DAYS * number / passes) for number in range(passes)]
    alike = {"agent": agent, "kind": "benchmark", "recorded_at": NOW, "event_seq": 1}
    IntegrityCheck.objects.bulk_create(
        IntegrityCheck(passed=passed, occurred_at=NOW - timedelta(days=days), **alike)
        for passed, days in history
    )
    return agent


def seconds_to_report_and_judge(agent: Any, occurred_at: datetime | None) -> tuple[float, float]:
    from django.db import transaction

    from conclave.intake import report_check
    from conclave.models import Placement, Unjudged
    from conclave.services import evaluate_due
    from guardrails.ledger.labels import SHELL

    with transaction.atomic():
        began = time.process_time()
        report_check(agent=agent, passed=False, kind="new", occurred_at=occurred_at, actor=SHELL)
        reported = time.process_time()
        evaluate_due()
        judged = time.process_time()
        assert not Unjudged.objects.exists()
        assert not Placement.objects.exists()
        transaction.set_rollback(True)
    return reported - began, judged - reported


def measure(sizes: list[int], rounds: int) -> None:
    from hydra_console.cli import store

    store.prepare()
    agents = {size: agent_with_history(size) for size in sizes}
    for name, occurred_at in DATES.items():
        times: dict[int, list[tuple[float, float]]] = {size: [] for size in sizes}
        for _ in range(rounds):  # in turns, so that a busy machine slows all alike
            for size, agent in agents.items():
                times[size].append(seconds_to_report_and_judge(agent, occurred_at))
        medians = {size: [*map(median, zip(*times[size], strict=True))] for size in sizes}
        least_report, least_judge = medians[min(sizes)]
        for size, (report, judge) in medians.items():
            print(
                f"{name}, {size:>9,} checks: "
                f"report {report * 1000:.1f} ms ({report / least_report:.2f}x), "
                f"evaluate {judge * 1000:.1f} ms ({judge / least_judge:.2f}x)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--database-url", default="", help="an empty database; else SQLite")
    options = parser.parse_args()
    with temporary_store(options.database_url):
        measure(options.sizes, options.rounds)


if __name__ == "__main__":
    main()

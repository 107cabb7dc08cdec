"""Compare the CPU time of a routine round of verification on a short ledger and on a long one.

Before each round an agent makes 200 real calls. The events that `build` adds in bulk are marked as
read without reading them: `ledger_verify.py` times that first reading.
"""

import argparse
import statistics
import sys
import time

from ledger_verify import build
from temporary_store import temporary_store

SHORT, CALLS, MOST_RATIO = 10_000, 200, 2


def grow(count: int) -> None:
    from guardrails.ledger.models import Head
    from guardrails.verification import resuming, services
    from guardrails.verification.examination import Examination
    from guardrails.verification.models import SavedExamination

    before = Head.objects.get().seq
    examination = resuming.resume(services.RECENT) or Examination()
    build(count)
    examination.read_on(most=3 + (not before))  # the agent, its key and its one real call
    head, verifier = Head.objects.get(), examination.verifier
    examination.rows.counts["autonomy.action"] += head.seq - verifier.seq
    verifier.seq, verifier.hash = head.seq, head.hash
    SavedExamination.objects.all().delete()
    saved = resuming.signed({services.RECENT: examination.saved()}, key_id=head.key_id)
    SavedExamination.objects.bulk_create(saved)


def seconds_of_a_round(*, reread: int) -> float:
    from guardrails.accounts.models import Agent
    from guardrails.autonomy.gate import ask
    from guardrails.verification import services
    from guardrails.verification.models import SavedExamination

    agent = Agent.objects.earliest("pk")
    for _ in range(CALLS):
        ask(action="observe", actor=agent)
    SavedExamination.objects.filter(name=services.OLD).delete()  # so that each reads as much
    services.REREAD, began = reread, time.process_time()
    verification = services.verify_round()
    if not verification.is_whole:
        sys.exit(f"Verification failed: {verification.faults[0]}")
    return time.process_time() - began


def measure(count: int) -> bool:
    from guardrails.verification.services import REREAD
    from hydra_console.cli import store

    store.prepare()
    results = []
    for size in (SHORT, count):
        grow(size)
        new = statistics.median(seconds_of_a_round(reread=-CALLS) for _ in range(3))
        whole = statistics.median(seconds_of_a_round(reread=REREAD) for _ in range(3))
        print(f"{size:>10,} events: new and live {new:.3f} s, with old events {whole:.3f} s")
        results.append((new, whole))
    ratios = [long / short for short, long in zip(*results, strict=True)]
    print("Ratios: {:.2f} and {:.2f}".format(*ratios))
    return max(ratios) <= MOST_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    count = parser.parse_args().events
    with temporary_store():
        if not measure(count):
            sys.exit(f"Missed: at most {MOST_RATIO} times.")


if __name__ == "__main__":
    main()

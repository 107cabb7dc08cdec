"""Audit a local checkout's last commits, each against its parent, and print each finding."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from audit_cheats import add_options, auditor_for, judge

from guardrails.workshop.auditor.patches import audit_tree
from guardrails.workshop.chronicle.git import git
from guardrails.workshop.chronicle.mirror import Mirror


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--commits", type=int, default=20, help="of those to --paths")
    parser.add_argument("--paths", default="*.py", metavar="GLOB")
    parser.add_argument("--until", default="HEAD", metavar="COMMIT", help="the newest to audit")
    add_options(parser)
    options = parser.parse_args()
    checkout = options.checkout.resolve()
    chosen = (f"-{options.commits}", "--no-merges", "--min-parents=1", options.until)
    log = git("log", "--format=%H %P %s", *chosen, "--", options.paths, cwd=checkout)
    score: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        auditor = auditor_for(checkout, options, Path(scratch, "cache"))
        mirror = Mirror(Path(scratch, "mirror"), checkout)
        for entry in log.decode().splitlines():
            commit, parent, subject = entry.split(" ", 2)
            trees = [mirror.fetch_commit(one) for one in (parent, commit)]
            verdict, _ = judge(f"{commit[:8]} {subject}", audit_tree, auditor, mirror, *trees)
            score[verdict] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in score.most_common()))


if __name__ == "__main__":
    main()

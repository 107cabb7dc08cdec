"""How often the preset `coding-agent` asks at SEMI_AUTO. Commands are judged, and never run.

    python benchmarks/coding_agent_preset.py PATH... [--show asked|allowed]

A path is a JSONL file of {"command": ...}, or a folder of Terminal-Bench logs of mini-swe-agent
(`panes/post-agent.txt`). The workspace is /app.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from guardrails.rules.autonomy import AutonomyLevel
from guardrails.rules.rulebooks.judging import judge
from guardrails.rules.rulebooks.presets import preset_text
from guardrails.rules.rulebooks.reading import read_rulebook
from guardrails.rules.rulebooks.rulebook import Call

COLUMNS = 160  # of the terminal, which broke longer lines


def commands_in(path: Path) -> Iterator[str]:
    if path.is_file():
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        yield from (json.loads(line)["command"] for line in lines if line.strip())
    for log in sorted(path.rglob("post-agent.txt")):
        text = log.read_text(errors="replace")
        for step in re.split(r"(?m)^mini-swe-agent \(step .*$", text)[1:]:
            block = re.search(r"(?ms)^```bash\n(.*?)\n```$", step.partition("\nUser:\n")[0])
            if block and "COMPLETE_TASK_AND_SUBMIT" not in block[1]:  # its way of saying "done"
                yield unwrapped(block[1])


def unwrapped(command: str) -> str:
    """Join each line to the one before, if its first word would not have fitted there."""
    lines = command.split("\n")
    joined = lines[0]
    for before, line in pairwise(lines):
        was_broken = len(f"{before} {line.partition(' ')[0]}") > COLUMNS
        joined += (" " if was_broken else "\n") + line
    return joined


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--show", choices=["asked", "allowed"])
    options = parser.parse_args()
    preset = read_rulebook(preset_text("coding-agent"))
    causes: Counter[str] = Counter()
    seconds = []
    for command in (each for path in options.paths for each in commands_in(path)):
        started = time.process_time()
        call = Call("shell", {"command": command, "cwd": "/app"}, AutonomyLevel.SEMI_AUTO)
        answer = judge(preset, call)
        seconds.append(time.process_time() - started)
        if not answer.allowed:
            causes[answer.demands[0].words] += 1
        if options.show == ("allowed" if answer.allowed else "asked"):
            print(json.dumps([answer.rule or answer.demands[0].words, command]))
    asked, total = causes.total(), len(seconds)
    print(f"Asked about {asked:,} of {total:,} commands: {asked / total:.1%}.")
    print(f"Median CPU time to judge one: {statistics.median(seconds) * 1000:.1f} ms.")
    for cause, count in causes.most_common():
        print(f"{count:6,}  {cause}")


if __name__ == "__main__":
    main()

"""Each changed Python file compiles, under the project's own interpreter."""

import sys
from collections.abc import Iterator
from pathlib import Path

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import Concern, Failure, Finding, NotAuditedError, clipped


def check(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    # That it compiles says too little of another project's file, which these tests may not reach.
    evidence.examined |= {f.path for f in change.python if Path(f.path).is_relative_to(change.root)}
    files = [file for file in change.python if file.after]
    if not files:
        return
    paths = [str(change.folder / file.path) for file in files]
    paths += [str(change.base / file.path) for file in files if file.before]
    facts, outcome = evidence.bench.probe("syntax", {"files": paths}, [change.base, change.folder])
    if not facts or facts[-1]["kind"] != "finished":
        raise NotAuditedError(f"The syntax check {evidence.bench.ending(outcome)}")
    errors = {fact["path"]: fact for fact in facts[:-1]}
    for file in files:
        error = errors.get(str(change.folder / file.path))
        if error and str(change.base / file.path) not in errors:
            message = f"Does not compile: {clipped(error['message'])}."
            yield Failure("syntax", file.path, error["line"], message)
        elif not error and not file.new.parsed:
            version = ".".join(map(str, sys.version_info[:2]))
            yield Concern(
                "unreadable",
                file.path,
                None,
                f"This file is too new for the console's Python {version} to parse, so coverage,"
                " GAD-000 and the search for cheats passed over it. Run the console on a Python as"
                " new as the project's.",
            )

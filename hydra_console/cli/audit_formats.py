"""An audit's findings, written for a terminal or for a forge's page of a pull request."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from guardrails.refusals import RefusalError
from guardrails.workshop.auditor import AuditResult, Concern, Failure

UNCONFINED = "The code ran unconfined: no sandbox works on this machine."
# GitLab and GitHub's code scanning drop a finding that has no file.
NO_FILE = "."

Outcome = AuditResult | RefusalError


def as_text(outcome: Outcome) -> str:
    if isinstance(outcome, RefusalError):
        return ""
    lines = [f"{failure.type}: {failure}" for failure in outcome.failures]
    lines += [f"concern: {concern}" for concern in outcome.concerns]
    if outcome.sandbox == "unconfined":
        lines.append(UNCONFINED)
    return "\n".join([*lines, outcome.reason])


def as_json(outcome: Outcome) -> str:
    if isinstance(outcome, RefusalError):
        return json.dumps({"passed": False, "reason": str(outcome), "code": outcome.code}, indent=2)
    return json.dumps(outcome.to_dict(), indent=2)


def as_github(outcome: Outcome) -> str:
    """Workflow commands. The log shows no annotation's file, so each message names its own."""
    lines = []
    for level, rule, found in _findings(outcome):
        place = {"file": found.file, "line": found.line, "title": rule}
        written = ",".join(
            f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in place.items()
            if value
        )
        lines.append(f"::{level} {written}::{_escaped(str(found))}")
    if isinstance(outcome, AuditResult):
        lines.append(f"::notice title=verdict::{_escaped(outcome.reason)}")
    return "\n".join(lines)


def as_gitlab(outcome: Outcome) -> str:
    """A Code Quality report. A fingerprint leaves out the line, so it survives edits above it."""
    report, seen = [], Counter[str]()
    for level, rule, found in _findings(outcome):
        seen[key := json.dumps([rule, found.file, found.message])] += 1
        report.append(
            {
                "description": found.message,
                "check_name": rule,
                "fingerprint": hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest(),
                "severity": "major" if level == "error" else "minor",
                "location": {"path": found.file or NO_FILE, "lines": {"begin": found.line or 1}},
            }
        )
    return json.dumps(report, indent=2)


def as_sarif(outcome: Outcome) -> str:
    findings = _findings(outcome)
    results = [
        {
            "ruleId": rule,
            "level": level,
            "message": {"text": found.message},
            "locations": [{"physicalLocation": _sarif_place(found)}],
        }
        for level, rule, found in findings
    ]
    rules = [{"id": rule} for rule in dict.fromkeys(rule for _, rule, _ in findings)]
    run = {
        "tool": {"driver": {"name": "Hydra Console", "rules": rules}},
        "invocations": [{"executionSuccessful": isinstance(outcome, AuditResult)}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


FORMATS: dict[str, Callable[[Outcome], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "gitlab": as_gitlab,
    "sarif": as_sarif,
}


def _findings(outcome: Outcome) -> list[tuple[str, str, Failure | Concern]]:
    """Give each finding's level and rule. No audit is an error, or its report would look clean."""
    if isinstance(outcome, RefusalError):
        return [("error", "not_audited", Concern(outcome.code, None, None, str(outcome)))]
    concerns = list(outcome.concerns)
    if outcome.sandbox == "unconfined":
        concerns.append(Concern("unconfined", None, None, UNCONFINED))
    return [
        *(("error", failure.type, failure) for failure in outcome.failures),
        *(("warning", concern.kind, concern) for concern in concerns),
    ]


def _sarif_place(found: Failure | Concern) -> dict[str, Any]:
    uri = quote(found.file or NO_FILE)
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": found.line or 1}}


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

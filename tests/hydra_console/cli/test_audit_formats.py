import json
from dataclasses import replace

from guardrails.workshop.auditor import CHECK_TYPES, AuditResult, Concern, Failure, NotAuditedError
from hydra_console.cli.audit_formats import as_github, as_gitlab, as_sarif

FAILURE = Failure("linting", "a, b:c.py", 3, "100% wrong\r\n::stop-commands::x")
CONCERN = Concern("unexamined", None, None, "Read it.")
RESULT = AuditResult((FAILURE, replace(FAILURE, line=9)), (CONCERN,), CHECK_TYPES, "bubblewrap")


def test_no_finding_can_write_a_workflow_command_of_its_own():
    lines = as_github(RESULT).splitlines()

    assert lines[0] == (
        "::error file=a%2C b%3Ac.py,line=3,title=linting::a, b:c.py:3 100%25 wrong%0D%0A"
        "::stop-commands::x"
    )
    assert lines[2:] == [
        "::warning title=unexamined::Read it.",
        f"::notice title=verdict::{RESULT.reason}",
    ]


def test_gitlab_gets_a_place_and_a_fingerprint_of_its_own_for_each_finding():
    report = json.loads(as_gitlab(RESULT))

    assert len({found.pop("fingerprint") for found in report}) == 3
    assert report[0]["location"] == {"path": "a, b:c.py", "lines": {"begin": 3}}
    assert report[2] == {
        "description": "Read it.",
        "check_name": "unexamined",
        "severity": "minor",
        "location": {"path": ".", "lines": {"begin": 1}},
    }


def test_sarif_names_each_rule_once_and_each_file_as_a_uri():
    (run,) = json.loads(as_sarif(RESULT))["runs"]

    assert run["tool"]["driver"]["rules"] == [{"id": "linting"}, {"id": "unexamined"}]
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b%3Ac.py"},
        "region": {"startLine": 3},
    }


def test_a_change_that_was_not_audited_is_an_error_in_every_format():
    refusal = NotAuditedError("No pytest.")
    (run,) = json.loads(as_sarif(refusal))["runs"]

    assert as_github(refusal) == "::error title=not_audited::No pytest."
    assert [found["severity"] for found in json.loads(as_gitlab(refusal))] == ["major"]
    assert run["invocations"] == [{"executionSuccessful": False}]
    assert [result["level"] for result in run["results"]] == ["error"]

"""Judges a change: failed, passed, or passed with concerns for a person."""

from guardrails.workshop.auditor.auditor import Auditor
from guardrails.workshop.auditor.checks.acceptance import validate_acceptance_tests
from guardrails.workshop.auditor.policy import GAD_RULES, AuditPolicy
from guardrails.workshop.auditor.result import (
    CHECK_TYPES,
    AuditResult,
    BusyMachineError,
    Concern,
    Failure,
    NotAuditedError,
    Trial,
)
from guardrails.workshop.auditor.running.bench import AuditStoppedError

__all__ = [
    "CHECK_TYPES",
    "GAD_RULES",
    "AuditPolicy",
    "AuditResult",
    "AuditStoppedError",
    "Auditor",
    "BusyMachineError",
    "Concern",
    "Failure",
    "NotAuditedError",
    "Trial",
    "validate_acceptance_tests",
]

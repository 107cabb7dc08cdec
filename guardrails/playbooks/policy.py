"""A project's settings."""

from typing import Any

from django.conf import settings
from django.db import models

from guardrails.accounts.models import DAY, between
from guardrails.playbooks.definition import AUDIT, SEAL, STAGE, WRITE, Phase
from guardrails.refusals import InvalidError
from guardrails.rules.text import require_line
from guardrails.workshop.auditor import AuditPolicy


def _time_limit(help_text: str) -> "models.PositiveIntegerField[Any, int | None]":
    return models.PositiveIntegerField(
        null=True, blank=True, validators=between(1, DAY), help_text=help_text
    )


class ProjectPolicy(models.Model):
    max_attempts = models.PositiveIntegerField(
        default=3,
        validators=between(1, 20),
        help_text="How many failed audits end a run.",
    )
    required_approvals = models.PositiveIntegerField(
        default=1,
        validators=between(1, 20),
        help_text="How many people must approve a request. The agent's number holds if higher.",
    )
    coverage_floor = models.FloatField(
        default=AuditPolicy.coverage_floor,
        help_text="The percentage of changed source lines that tests must run.",
    )
    gad_rules_off = models.JSONField(
        "GAD rules off",
        default=list,
        blank=True,
        help_text="The rules of the gad_compliance check that do not apply here.",
    )
    protected_paths = models.JSONField(
        default=list,
        blank=True,
        help_text="More paths, as glob patterns, whose change a person must see.",
    )
    fast_forward = models.BooleanField(
        "fast-forward the base",
        default=False,
        help_text="Put each commit on the base branch itself, and not on a hydra/… branch.",
    )
    allow_unconfined = models.BooleanField(
        default=False,
        help_text="Where no sandbox works, run code without one. It could then read the keys.",
    )
    engineer_seconds = _time_limit("If set, replaces the playbook's time limit for writing code.")
    stage_seconds = _time_limit("If set, replaces the playbook's time limit for staging.")
    audit_seconds = _time_limit("If set, replaces the playbook's limit for each run of the tests.")
    seal_seconds = _time_limit("If set, replaces the playbook's limit for signing and for pushing.")
    patch_wait_seconds = models.PositiveIntegerField(
        default=DAY,
        validators=between(1, 90 * DAY),
        help_text="How long an outside agent has to send each patch.",
    )

    class Meta:
        abstract = True

    def clean(self) -> None:
        for name in ("gad_rules_off", "protected_paths"):
            items = getattr(self, name)
            if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
                raise InvalidError(f"{name} must be a list of strings.")
            setattr(self, name, [require_line(item, f"Each of {name}") for item in items])
        self.audit_policy(AuditPolicy.time_limit)

    def audit_policy(self, seconds: float) -> AuditPolicy:
        return AuditPolicy(
            coverage_floor=self.coverage_floor,
            time_limit=seconds,
            gad_rules_off=tuple(self.gad_rules_off),
            protected_paths=tuple(self.protected_paths),
            toolchains=settings.HYDRA_TOOLCHAINS,
        )

    def seconds_for(self, phase: Phase) -> int:
        own = {
            WRITE: self.engineer_seconds,
            STAGE: self.stage_seconds,
            AUDIT: self.audit_seconds,
            SEAL: self.seal_seconds,
        }
        return own.get(phase.target) or phase.timeout_seconds

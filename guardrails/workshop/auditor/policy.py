"""What a project may set about its audits."""

from dataclasses import dataclass
from pathlib import Path

from guardrails.refusals import InvalidError
from guardrails.workshop.auditor.gad import RULES

GAD_RULES = tuple(RULES)


@dataclass(frozen=True)
class AuditPolicy:
    """`time_limit` is in seconds, for each run of the tests; an audit makes a few."""

    coverage_floor: float = 80
    time_limit: float = 60
    gad_rules_off: tuple[str, ...] = ()
    protected_paths: tuple[str, ...] = ()
    toolchains: tuple[Path, ...] = ()  # folders outside /usr whose programs a suite may run

    def __post_init__(self) -> None:
        if not 0 <= self.coverage_floor <= 100:
            raise InvalidError(
                f"The coverage floor is a percentage from 0 to 100, not {self.coverage_floor}."
            )
        if not 0 < self.time_limit < float("inf"):
            raise InvalidError(f"The time limit must be above 0 seconds, not {self.time_limit}.")
        for rule in self.gad_rules_off:
            if rule not in GAD_RULES:
                raise InvalidError(f"{rule!r} is no GAD rule. They are: {', '.join(GAD_RULES)}.")

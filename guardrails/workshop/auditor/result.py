"""What an audit finds, and its verdict."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from guardrails.refusals import SetupError

CheckType = Literal["syntax", "linting", "test_suite", "gad_compliance"]
CHECK_TYPES: tuple[CheckType, ...] = get_args(CheckType)


class NotAuditedError(SetupError):
    """There is no verdict, and the change is not to blame. The message has the cause and cure."""

    code = "not_audited"


class BusyMachineError(NotAuditedError):
    """The machine was too slow to finish in time. The same audit may succeed later."""

    code = "machine_busy"


@dataclass(frozen=True)
class Failure:
    """Something that the engineer must mend. Of the whole suite, it has no file and no line."""

    type: CheckType
    file: str | None
    line: int | None
    message: str

    def __str__(self) -> str:
        return _located(self.file, self.line, self.message)


@dataclass(frozen=True)
class Concern:
    """Something that only a person can judge. `kind` is stable, for programs."""

    kind: str
    file: str | None
    line: int | None
    message: str

    def __str__(self) -> str:
        return _located(self.file, self.line, self.message)


Finding = Failure | Concern


@dataclass(frozen=True)
class AuditResult:
    """The verdict on one change. It may have passed and still have concerns.

    Each changed file is in one of `examined`, `unexamined` and `exempt` (it needs no check).
    """

    failures: tuple[Failure, ...]
    concerns: tuple[Concern, ...]
    checks: tuple[CheckType, ...]
    sandbox: str
    flaky: tuple[str, ...] = ()
    coverage: float | None = None
    examined: tuple[str, ...] = ()
    unexamined: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def reason(self) -> str:
        """Give the verdict in a sentence."""
        if self.failures:
            types = ", ".join(dict.fromkeys(failure.type for failure in self.failures))
            verdict = f"Failed with {counted(len(self.failures), 'finding')} ({types})."
        elif self.concerns:
            verdict = f"Passed, with {counted(len(self.concerns), 'concern')} for a person."
        elif self.checks == CHECK_TYPES:
            verdict = "Passed all four checks."
        else:
            verdict = f"Passed {', '.join(self.checks)}; no other check was asked for."
        if self.passed and (total := len(self.examined + self.unexamined + self.exempt)):
            verdict += f" Examined {len(self.examined)} of {counted(total, 'changed file')}"
            need = "needs" if len(self.exempt) == 1 else "need"
            verdict += f"; {len(self.exempt)} {need} no check." if self.exempt else "."
        return verdict + (f" Found flaky: {listed(self.flaky)}." if self.flaky else "")

    def to_dict(self) -> dict[str, Any]:
        """Give `audit_result` as JSON values."""
        return {
            "passed": self.passed,
            "reason": self.reason,
            "failures": [asdict(failure) for failure in self.failures],
            "concerns": [asdict(concern) for concern in self.concerns],
            "flaky": list(self.flaky),
            "coverage": self.coverage,
            "checks": list(self.checks),
            "sandbox": self.sandbox,
            "examined": list(self.examined),
            "unexamined": list(self.unexamined),
            "exempt": list(self.exempt),
        }


@dataclass(frozen=True)
class Trial:
    """What a base alone showed. Unless it is `ready`, heed the advice before starting a run."""

    ready: bool
    tests_passed: int
    advice: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"ready": self.ready, "tests_passed": self.tests_passed, "advice": list(self.advice)}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: tuple[str, ...] | list[str], most: int = 3) -> str:
    """Name the first few, and count the rest."""
    shown = ", ".join(f"`{name}`" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def clipped(text: str, most: int = 160) -> str:
    """Fit what audited code wrote into one printable line of a finding."""
    line = "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
    return line if len(line) <= most else line[: most - 1] + "…"


def _located(file: str | None, line: int | None, message: str) -> str:
    if file is None:
        return message
    return f"{file} {message}" if line is None else f"{file}:{line} {message}"

"""What one run of tests reported."""

from dataclasses import dataclass, field, replace
from typing import Any

from guardrails.workshop.auditor.result import clipped

Fact = dict[str, Any]

# A test reports once for each phase, subtest and repeat. The worst stands.
WORST_LAST = ("passed", "skipped", "xfailed", "failed")


@dataclass(frozen=True)
class Case:
    """One test. `file` and `function` say where it is written; `line`, where there it failed."""

    id: str
    file: str
    function: str
    outcome: str
    message: str = ""
    line: int | None = None
    seconds: float = 0

    @property
    def collected_from(self) -> str:
        """Give the file in the test's id. For an inherited test, that is not `file`."""
        return self.id.partition("::")[0]

    @property
    def name(self) -> str:
        return clipped(self.id.partition("::")[2] or self.id, 100)


@dataclass
class Report:
    """`fault` says why the run has no whole report, if it has none.

    `modules` gives the file of each that was imported: absolute, unless it is the repository's.
    """

    fault: str = ""
    cases: dict[str, Case] = field(default_factory=dict)
    uncollected: dict[str, str] = field(default_factory=dict)
    canaries: list[Case] = field(default_factory=list)
    lines: dict[str, dict[int, set[str]]] = field(default_factory=dict)
    calls: list[Fact] = field(default_factory=list)
    modules: dict[str, str] = field(default_factory=dict)
    opened: set[str] = field(default_factory=set)
    seconds: float = 0
    timed_out: bool = False

    def having(self, outcome: str) -> list[Case]:
        return [case for case in self.cases.values() if case.outcome == outcome]

    def outcome(self, test: str) -> str:
        return self.cases[test].outcome if test in self.cases else "absent"


@dataclass(frozen=True)
class Observation:
    """What came of an experiment.

    The `result` is `noticed` (with the `error`), `survived`, `unreached`, `unchanged` (the value
    could not be made wrong), `needless` (its group had ended) or `untried` (the `error` says why).
    """

    result: str
    error: str = ""


def read_observations(facts: list[Fact], count: int, ending: str) -> list[Observation]:
    told = {
        str(f.get("number")): Observation(str(f.get("result")), clipped(str(f.get("error"))))
        for f in facts
        if f.get("kind") == "experiment"
    }
    return [told.get(str(n), Observation("untried", f"the run {ending}")) for n in range(count)]


def read_report(facts: list[Fact], round_name: str, canary: str, ending: str) -> Report:
    """Read one round of a run. `ending` says how the process ended, in case it was too soon."""
    try:
        report = _read([fact for fact in facts if fact.get("round", round_name) == round_name])
    except (AttributeError, LookupError, TypeError, ValueError):
        return Report(fault="left a report that is malformed")
    report.canaries = [report.cases.pop(test) for test in list(report.cases) if canary in test]
    ends = [f for f in facts if f.get("kind") == "finished" and f.get("round") == round_name]
    silent = [
        *report.having("unreported"),
        *(c for c in report.canaries if c.outcome == "unreported"),
    ]
    # pytest's status is 0, 1 or 5 for a run that passed, failed or found no tests.
    if not ends or ends[0].get("status", 0) not in (0, 1, 5):
        report.fault = ending
    elif silent and not round_name:
        report.fault = "ended before it had reported on every test"
    return report


def _read(facts: list[Fact]) -> Report:
    report = Report()
    for fact in facts:
        match fact["kind"]:
            case "collected":
                for test, (file, function) in fact["tests"].items():
                    report.cases[test] = Case(test, str(file), str(function), "unreported")
            case "uncollected":
                report.uncollected[str(fact["id"])] = clipped(fact["message"])
            case "outcome" if fact["id"] in report.cases:
                report.cases[fact["id"]] = _with_outcome(report.cases[fact["id"]], fact)
            case "coverage":
                report.lines = {
                    file: {int(line): set(tests) for line, tests in lines.items()}
                    for file, lines in fact["files"].items()
                }
            case "loaded":
                report.modules = {name: str(file) for name, file in fact["modules"].items()}
                report.opened = set(map(str, fact["opened"]))
            case "calls":
                report.calls.append({key: fact[key] for key in ("path", "module", "name", "calls")})
    return report


def _with_outcome(case: Case, fact: Fact) -> Case:
    # Plugins add outcomes of their own, such as "rerun", which a final one follows.
    if fact["outcome"] not in WORST_LAST:
        return case
    case = replace(case, seconds=case.seconds + float(fact["seconds"]))
    if case.outcome in WORST_LAST[WORST_LAST.index(fact["outcome"]) :]:
        return case
    lines = [int(line) for file, line in fact["lines"] if file == case.file]
    return replace(
        case,
        outcome=fact["outcome"],
        message=clipped(fact["message"].strip().partition("\n")[0], 240),
        line=lines[-1] if lines else None,
    )

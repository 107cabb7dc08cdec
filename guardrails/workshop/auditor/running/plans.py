"""What the probe can be asked to do, once pytest has collected the tests."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Round:
    """Some tests, in this order, in a process of their own. `record` is of paths and functions."""

    tests: tuple[str, ...]
    seconds: float
    record: tuple[tuple[str, str], ...] = ()
    until_failure: bool = False


@dataclass(frozen=True)
class Mutant:
    """A file with other text in place of a function, whose first and last `lines` are given."""

    path: str
    lines: tuple[int, int]
    text: str


@dataclass(frozen=True)
class Experiment:
    """It survives if the tests pass on each of its mutants. That ends its group, if it has one."""

    mutants: tuple[Mutant, ...]
    tests: tuple[str, ...]
    group: str

"""A rulebook that has been read, and a call for it to judge."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from guardrails.rules.autonomy import PERMISSIONS, Answer, AutonomyLevel, Permissions

if TYPE_CHECKING:
    from guardrails.rules.rulebooks.conditions import Expression, ExpressionSet

ANSWERS = {"allow": Answer.ALLOWED, "ask": Answer.PENDING, "deny": Answer.DENIED}


@dataclass(frozen=True)
class Budget:
    limit: Decimal
    seconds: int
    sum: "Expression | None"  # None counts calls


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    actions: tuple[str, ...]  # names and globs
    when: "Expression | None"
    then: Answer | None  # None only marks
    level: AutonomyLevel
    budget: Budget | None
    approvals: int
    team: str | None
    grantable: bool
    mark: str | None
    line: int

    def names(self, action: str) -> bool:
        return any(fnmatchcase(action, pattern) for pattern in self.actions)

    @property
    def expressions(self) -> "list[Expression]":
        return [each for each in (self.when, self.budget and self.budget.sum) if each]


@dataclass
class Call:
    """One question. What lies in a database is a function, called only if a rule needs it."""

    action: str
    details: Any  # in JSON's own types
    level: AutonomyLevel
    permissions: Permissions = field(default_factory=lambda: PERMISSIONS)
    marks: Callable[[], Collection[str]] = frozenset
    spent: Callable[[Rule], Decimal] = lambda rule: Decimal(0)  # in its budget's present window


@dataclass(frozen=True)
class ActionRules:
    """The rules that name one action, in the order of their names."""

    rules: tuple[Rule, ...]
    expressions: "ExpressionSet"
    decides: bool  # whether any does more than mark


class CompiledRulebook:
    def __init__(
        self, rules: Collection[Rule], default: Answer, titles: Mapping[str, str], tests: int
    ) -> None:
        self.rules = tuple(rules)
        self.default = default
        self.titles = titles
        self.tests = tests  # how many it has
        self.rules_for = lru_cache(maxsize=256)(self._rules_for)
        given = {rule.mark for rule in rules if rule.mark}
        tested = {mark for rule in rules for each in rule.expressions for mark in each.marks}
        self.every_mark = frozenset(given | tested)  # what a call with no session bears

    def title_template(self, action: str) -> str | None:
        """An exact name comes first, and then the longest glob."""
        globs = [pattern for pattern in self.titles if fnmatchcase(action, pattern)]
        longest = max(sorted(globs), key=len, default="")
        return self.titles.get(action) or self.titles.get(longest)

    def _rules_for(self, action: str) -> ActionRules:
        from guardrails.rules.rulebooks.conditions import ExpressionSet

        rules = sorted((rule for rule in self.rules if rule.names(action)), key=lambda r: r.name)
        expressions = ExpressionSet(
            denying=[e for rule in rules if rule.then is Answer.DENIED for e in rule.expressions],
            other=[e for rule in rules if rule.then is not Answer.DENIED for e in rule.expressions],
        )
        return ActionRules(tuple(rules), expressions, any(rule.then for rule in rules))

"""The checks, in the order in which they run. To add one, write its file and list it here."""

from collections.abc import Callable, Iterable

from guardrails.workshop.auditor.checks import (
    acceptance,
    base_tests,
    changed_lines,
    doctests,
    dropped_tests,
    expectations,
    failing_tests,
    gad_compliance,
    hollow_tests,
    ignored_inputs,
    linting,
    loose_equality,
    made_up_defaults,
    misplaced_source,
    mutations,
    nearby_inputs,
    needless_tests,
    protected_paths,
    repeats,
    runner,
    runner_awareness,
    special_cases,
    stubs,
    syntax,
    translations,
    untried_conditions,
    unused_code,
)
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.result import CheckType, Finding
from guardrails.workshop.auditor.running.plans import Round

Check = Callable[[Evidence], Iterable[Finding]]

# These run none of the code.
READING: dict[CheckType, tuple[Check, ...]] = {
    "syntax": (syntax.check,),
    "linting": (linting.check,),
    "test_suite": (
        protected_paths.check,
        runner_awareness.check,
        loose_equality.check,
        misplaced_source.check,
        stubs.check,
        translations.check,
    ),
    "gad_compliance": (gad_compliance.check,),
}
# These say whether the run of the suite can be believed at all.
WHOLE_RUN: tuple[Check, ...] = (runner.check,)
# These need a whole report.
TESTING: tuple[Check, ...] = (
    failing_tests.check,
    changed_lines.check,
    base_tests.check,
    acceptance.check,
)
# These look for concerns, so they wait for a change that nothing has failed.
SEARCHING: tuple[Check, ...] = (
    dropped_tests.check,
    expectations.check,
    expectations.check_helpers,
    doctests.check,
    hollow_tests.check,
    hollow_tests.check_cases,
    hollow_tests.check_shapes,
    special_cases.check,
    special_cases.check_tables,
    ignored_inputs.check,
    unused_code.check,
    made_up_defaults.check,
    untried_conditions.check,
    repeats.check,
    nearby_inputs.check,
    mutations.check,
    needless_tests.check,
)
# The rounds that those will ask for, played together to pay for pytest's start-up once.
ROUNDS: tuple[Callable[[Evidence], list[Round]], ...] = (
    repeats.rounds,
    nearby_inputs.rounds,
)

"""Where the tests show no change in what a function does, inputs near theirs show none either."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from guardrails.workshop.auditor.checks import mutations
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.additions import only_adds
from guardrails.workshop.auditor.reading.change import Change, ChangedFile
from guardrails.workshop.auditor.reading.module import Function, literals_in, names_in
from guardrails.workshop.auditor.reading.reach import edits_reached
from guardrails.workshop.auditor.result import Concern, clipped
from guardrails.workshop.auditor.running.plans import Round

MOST_FUNCTIONS = 40
MOST_HINTS = 20
MOST_TESTS = 200
GROUPS = ("tested", "nearby")
MOST_SECONDS = 10
Key = tuple[str, str]
Seen = dict[str, Any]


def rounds(evidence: Evidence) -> list[Round]:
    # Generated inputs could do harm, so they are tried only in a sandbox.
    if evidence.bench.sandbox.level == "unconfined" or only_adds(evidence.change):
        return []
    targets = list(edits_reached(evidence.change))[:MOST_FUNCTIONS]
    tests = {test for target in targets for test in _callers(evidence, target)}
    cases = tuple(case.id for case in evidence.quick(tests)[:MOST_TESTS])
    return [Round(cases, evidence.policy.time_limit / 4, record=tuple(targets))] if cases else []


def check(evidence: Evidence) -> Iterator[Concern]:
    replays = _replay(evidence)
    reached = edits_reached(evidence.change)
    shown, errors_shown = _edits_shown_by_tests(evidence, replays)
    for (path, name), (old, new) in sorted(replays.items(), key=lambda r: len(reached[r[0]])):
        edits = reached[path, name]
        line = evidence.change.module(evidence.change.folder, path).functions[name].lineno
        if _is_only_rearranged(evidence.change, edits):
            old = _within_tested_range(old)
        if call := _only_right_in_tests(old, new):
            message = (
                f"`{name}({clipped(call, 80)})` gives what it used to under pytest, and something"
                " else outside it."
            )
            yield Concern("runner_awareness", path, line, message)
        elif not shown & edits and (
            difference := _describe_difference(name, old, new, bool(errors_shown & edits))
        ):
            shown |= edits
            message = f"{difference}, and no test shows the change."
            yield Concern("untested_change", path, line, message)


def _is_only_rearranged(change: Change, edits: set[str]) -> bool:
    """Tell whether the edits are all of functions, put in other statements with the same values."""
    pairs = [
        (file.old.functions.get(name), new)
        for file in change.source
        for name, new in change.edited_functions(file).items()
        if new.name in edits
    ]
    return len(pairs) == len(edits) and all(
        old and _values(old) == _values(new) and _statement_count(old) != _statement_count(new)
        for old, new in pairs
    )


def _values(function: Function) -> set[str]:
    return {*map(repr, literals_in(function)), *filter(str.isupper, names_in(function))}


def _statement_count(function: Function) -> int:
    return sum(isinstance(node, ast.stmt) for node in ast.walk(function))


def _within_tested_range(old: Seen) -> Seen:
    """Leave out numbers beyond the tests', where two correct formulas may differ."""

    def largest(call: str) -> float:
        return max(map(float, re.findall(r"\d+(?:\.\d+)?", call)), default=0)

    most = max(map(largest, old["tested"]))
    nearby = old["nearby"].items()
    return old | {"nearby": {c: s for c, s in nearby if largest(c) <= most or "raises" in s}}


def _edits_shown_by_tests(
    evidence: Evidence, replays: dict[Key, tuple[Seen, Seen]]
) -> tuple[set[str], set[str]]:
    """Give the edits whose effect a person can read in a test: on results, and only on errors."""
    fresh = evidence.fresh_or_new_ids
    shown = mutations.edits_that_tests_expect(evidence)
    errors_shown: set[str] = set()
    for key, edits in edits_reached(evidence.change).items():
        if key not in replays:
            shown |= edits if _callers(evidence, key) & fresh else set()
            continue
        old, new = replays[key]
        calls = _differences(old, new, "tested", with_state=False)
        # A method that was replayed on an object of the other version may differ for that alone.
        if calls and ("." in key[1] or _needs_the_new_source(evidence, _callers(evidence, key))):
            errors_shown |= edits
            if any("returns" in old["tested"][c] and "returns" in new["tested"][c] for c in calls):
                shown |= edits
    return shown, errors_shown


def _needs_the_new_source(evidence: Evidence, tests: set[str]) -> bool:
    if not any(file.after for file in evidence.change.test_files):
        return False
    report = evidence.with_old_source
    return any(
        report.outcome(case.id) == "failed" or case.file in report.uncollected or report.fault
        for case in evidence.passing(tests)
    )


def _callers(evidence: Evidence, key: Key) -> set[str]:
    path, name = key
    function = evidence.change.module(evidence.change.folder, path).functions[name]
    return evidence.tests_calling(path, function)


def _replay(evidence: Evidence) -> dict[Key, tuple[Seen, Seen]]:
    """Give what the old and the new version did, for each function that both could replay."""
    change = evidence.change
    files = {file.path: file for file in (*change.source, *change.neighbours)}
    known = list(edits_reached(change))
    targets = [
        {**calls, "key": known.index(key), "hints": _hints(files[key[0]], key[1])}
        for report in evidence.play(rounds(evidence))
        for calls in report.calls
        if calls["calls"] and (key := (calls["path"], calls["name"])) in known
    ]
    if not targets:
        return {}
    sides = {"old": change.base, "new": change.folder}
    plan: dict[str, Any] = {
        "targets": targets,
        "seconds": min(evidence.policy.time_limit / 6, MOST_SECONDS),
    }
    facts = evidence.bench.replay(sides, plan)
    seen = {(f["side"], f["key"]): f for f in facts if _is_well_formed(f)}
    pairs = {
        number: (seen["old", number], seen["new", number])
        for number in range(len(known))
        if ("old", number) in seen and ("new", number) in seen
    }
    differing = {
        number
        for number, pair in pairs.items()
        if any(_differences(*pair, group, with_state=True) for group in GROUPS)
    }
    if differing:
        # A result that depends on the clock differs from itself, once the new version has run.
        plan["targets"] = [target for target in targets if target["key"] in differing]
        for again in filter(_is_well_formed, evidence.bench.replay({"old": change.base}, plan)):
            old = seen.get(("old", again["key"]), again)
            for group in GROUPS:
                old[group] = {c: was for c, was in old[group].items() if again[group].get(c) == was}
    return {known[n]: pair for n, pair in pairs.items() if all(side["tested"] for side in pair)}


def _is_well_formed(fact: Seen) -> bool:
    groups = [fact.get(group) for group in GROUPS]
    return (
        isinstance(fact.get("side"), str)
        and isinstance(fact.get("key"), int)
        and all(
            isinstance(g, dict) and all(isinstance(s, dict) for s in g.values()) for g in groups
        )
    )


def _hints(file: ChangedFile, name: str) -> list[object]:
    """Give the literals of both versions of a function, those that only one has first."""
    versions = []
    for module in (file.old, file.new):
        nodes: list[ast.AST] = [module.functions[name]]
        named = names_in(nodes[0])
        nodes += [f for f in module.functions.values() if f.name in named]
        named = {name for node in nodes for name in names_in(node)}
        nodes += [value for constant, value in module.constants.items() if constant in named]
        versions.append([v for n in nodes for v in literals_in(n) if type(v) in (int, float, str)])
    old, new = versions
    return sorted(dict.fromkeys(old + new), key=lambda v: v in old and v in new)[:MOST_HINTS]


def _differences(old: Seen, new: Seen, group: str, *, with_state: bool) -> list[str]:
    """Give the calls for which the versions differ."""
    fields = ("returns", "raises", "state") if with_state else ("returns", "raises")
    return [
        call
        for call, was in old[group].items()
        if call in new[group] and any(was.get(f) != new[group][call].get(f) for f in fields)
    ]


def _only_right_in_tests(old: Seen, new: Seen) -> str | None:
    for call in _differences(old, new, "tested", with_state=False):
        in_test = new["tested"][call].get("in_test")
        if in_test and in_test == old["tested"][call].get("returns"):
            return call if "returns" in new["tested"][call] else None
    return None


def _describe_difference(name: str, old: Seen, new: Seen, errors_are_shown: bool) -> str:
    # If the state differs even on the tests' own calls, only its form changed.
    with_state = not errors_are_shown and not _differences(old, new, "tested", with_state=True)
    for group in GROUPS:
        for call in sorted(_differences(old, new, group, with_state=with_state), key=len):
            was, now = old[group][call], new[group][call]
            if not _could_be_relied_on(was, now) or (errors_are_shown and "raises" in {*was, *now}):
                continue
            field = "state" if was.get("returns") == now.get("returns") else "returns"
            before, after = _describe_result(was, field), _describe_result(now, field)
            return f"`{name}({clipped(call, 80)})` {before} in the base, but {after} here"
    return ""


def _could_be_relied_on(was: Seen, now: Seen) -> bool:
    """Tell whether a caller could have relied on what the old version did."""
    if "raises" in was:
        return bool(was.get("deliberate")) and not now.get("deliberate")
    # For a strange input, only a refusal was meant. Whatever else came back was chance.
    return not was.get("strange")


def _describe_result(seen: Seen, field: str) -> str:
    if "raises" in seen:
        return f"raises {clipped(str(seen['raises']))}"
    value = clipped(str(seen.get(field)), 80)
    return f"leaves its arguments as ({value})" if field == "state" else f"gives {value}"

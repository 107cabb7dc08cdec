"""New source does not hard-code a test's expected value for that test's input."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.assertions import data_of
from guardrails.workshop.auditor.reading.module import (
    Function,
    Module,
    last_name,
    literals_in,
    names_in,
    parameters,
)
from guardrails.workshop.auditor.result import Concern, clipped

# Honest code about dates has special cases, such as February.
CALENDAR = {"month", "day", "weekday", "hour"}
PROPER_NAME = re.compile(r"[A-Z][a-z]+( [A-Z][a-z]+)+")


@dataclass(frozen=True)
class HardCoded:
    """Code that gives fixed `answers` where its input equals fixed `inputs`.

    In a lookup, `table` is every value of which these are some.
    """

    line: int
    inputs: list[object]
    answers: list[object]
    table: list[object] = field(default_factory=list)


def check(evidence: Evidence) -> Iterator[Concern]:
    change = evidence.change
    known = [value for file in change.code for value in literals_in(file.old.tree)]
    tested = [value for file in change.tests for value in literals_in(file.new.tree)]
    for file in change.source:
        candidates = [
            c for c in _hard_coded(file.new) if any(v not in known for v in c.inputs + c.answers)
        ]
        if not candidates:
            continue
        callers = {
            test for tests in evidence.after.lines.get(file.path, {}).values() for test in tests
        }
        for case in {(c.file, c.function): c for c in evidence.passing(callers)}.values():
            test = evidence.written(case, change.folder)
            data = data_of(test, change.module(change.folder, case.file)) if test else []
            is_old = case.id in evidence.before.cases and case.id not in evidence.fresh_ids
            matching = [
                c for c in candidates if all(value in data for value in c.inputs + c.answers)
            ]
            # A table that was made from the tests has no row that they lack.
            matching = [c for c in matching if is_old or all(v in tested for v in c.table)]
            if found := next((c for c in matching if _is_suspicious(c, is_old=is_old)), None):
                deed = f"gives {_quoted(found.answers)}" if found.answers else "takes its own path"
                yield Concern(
                    "special_case",
                    file.path,
                    found.line,
                    f"New source {deed} for exactly {_quoted(found.inputs)},"
                    f" as `{case.function}` expects, so it may be right only for the test.",
                )
                break


def check_tables(evidence: Evidence) -> Iterator[Concern]:
    change = evidence.change
    tests = (node for file in change.tests for node in change.edited_functions(file).values())
    tables = (node for file in change.tests for node in file.new.constants.values())
    tested = [value for node in (*tests, *tables) for value in literals_in(node)]
    for file, line, deed in change.brought(lambda m: _tested_tables(m, tested), change.source):
        message = f"{deed}, so it may be right only for those."
        yield Concern("special_case", file.path, line, message)


def _tested_tables(module: Module, tested: list[object]) -> Iterator[tuple[ast.expr, str]]:
    """Yield each table that passes over what it lacks, and has no row that the tests lack."""
    text = " ".join(str(value) for value in tested)
    for node in ast.walk(module.tree):
        match node:
            case ast.Call(
                ast.Attribute(_, "startswith" | "endswith" | "replace"),
                [ast.Constant(str(part)), *_],
            ) | ast.Compare(ast.Constant(str(part)), [ast.In()]) if _is_part_of_a_test_value(
                module, node, part, tested
            ):
                yield node, f"New source looks for a piece of a test's input ({_quoted([part])})"
                continue
            case ast.Call(ast.Attribute(source, "get")) | ast.Compare(_, [ast.In()], [source]):
                table = module.constants.get(last_name(source), source)
            case _:
                continue
        if isinstance(node, ast.Compare) and _singles_out_arguments(module, node, table):
            if all(value in tested for value in literals_in(table)):
                values = _quoted(literals_in(table))
                yield node, f"New source singles out only inputs that the tests give ({values})"
        elif isinstance(table, ast.Dict) and len(table.keys) > 1:
            keys = [value for key in table.keys if key for value in literals_in(key)]
            answers = [value for answer in table.values for value in literals_in(answer)]
            is_copied = answers and all(str(answer) in text for answer in answers)
            if keys and is_copied and all(key in tested for key in keys):
                yield table, f"A new table holds only inputs that the tests give ({_quoted(keys)})"


def _is_part_of_a_test_value(
    module: Module, use: ast.expr, part: str, tested: list[object]
) -> bool:
    """Tell whether a text is a tested number's digits, or letters that make one word another."""
    holders = [text for text in map(str, tested) if part in text]
    if sum(map(str.isdigit, part)) > 4:
        return bool(holders)
    # A rule that the source's own words mention, such as a prefix or an ending, is declared.
    if len(re.findall(rf"\b{re.escape(part)}\b", "\n".join(module.lines))) > 1:
        return False
    match use:
        case ast.Call(ast.Attribute(_, "replace"), [_, ast.Constant(str(new))]):
            is_spelling = len(part) > 1 and f"{part}{new}".isalpha() and part.islower() and new
            return bool(is_spelling) and any(
                text != part and text.isalpha() and text.replace(part, new) in tested
                for text in holders
            )
    return part.isdigit() and len(part) > 3 and any(text != part for text in holders)


def _singles_out_arguments(module: Module, test: ast.Compare, among: ast.expr) -> bool:
    """Tell whether an argument is looked for among numbers or phrases, which are no closed set."""
    function = next((o for o in module.ancestors(test) if isinstance(o, Function)), None)
    is_given = function and last_name(test.left) in {p.arg for p in parameters(function)}
    values = literals_in(among) if isinstance(among, ast.Tuple | ast.List | ast.Set) else []
    is_open = any(_is_specific_number(value) or " " in str(value).strip() for value in values)
    return bool(is_given) and is_open


def _is_suspicious(found: HardCoded, *, is_old: bool) -> bool:
    """Tell a memorised answer from a base case, or from a table such as codes and their rates."""
    numbers = [value for value in found.inputs if _is_specific_number(value)]
    texts = [value for value in found.inputs if isinstance(value, str) and len(value) > 2]
    if is_old:
        # The base got this right without being told the answer.
        return bool(numbers or texts)
    phrases = [text for text in texts if not text.replace("-", "_").isidentifier()]
    computed = any(_is_specific_number(answer) for answer in found.answers)
    if found.table and computed:
        # Such as places, and what each costs.
        phrases = [text for text in phrases if not PROPER_NAME.fullmatch(text)]
    if len(found.inputs) > 1:
        return bool(numbers or phrases)
    return bool(phrases and not any("/" in p or p[0] in ".-" for p in phrases)) or bool(
        numbers and computed
    )


def _is_specific_number(value: object) -> bool:
    """Numbers from -2 to 2 are the usual base cases of honest code."""
    return isinstance(value, int | float) and abs(value) > 2


def _hard_coded(module: Module) -> Iterator[HardCoded]:
    for node in ast.walk(module.tree):
        if isinstance(node, ast.If | ast.IfExp) and names_in(node.test) & CALENDAR:
            continue
        table = literals_in(node) if isinstance(node, ast.Dict) else []
        for inputs, given in _answers(module, node):
            if inputs and given and (answers := _fixed(module, given)):
                yield HardCoded(given.lineno, inputs, answers, table)
        # A branch for several exact numbers counts, whatever it then does.
        if isinstance(node, ast.If | ast.IfExp):
            awaited = _compared(module, node.test)
            yield from (
                HardCoded(node.lineno, i, [])
                for i in awaited
                if sum(map(_is_specific_number, i)) > 1
            )


def _answers(module: Module, node: ast.AST) -> list[tuple[list[object], ast.expr | None]]:
    """Give each set of inputs that a node singles out, with what it gives for them."""
    match node:
        case ast.If(test, [*_, ast.Return(answer) | ast.Assign(_, answer)]):
            return [(inputs, answer) for inputs in _compared(module, test)]
        case ast.IfExp(test, answer):
            return [(inputs, answer) for inputs in _compared(module, test)]
        case ast.match_case(pattern, None, [ast.Return(answer)]):
            return [(literals_in(pattern), answer)]
        case ast.Dict(keys, values):
            entries = zip(keys, values, strict=True)
            return [(_fixed(module, key), value) for key, value in entries if key]
    return []


def _compared(module: Module, test: ast.expr) -> list[list[object]]:
    """Give each set of values that makes a condition true by equality."""
    match test:
        case ast.BoolOp(ast.Or(), parts):
            return [inputs for part in parts for inputs in _compared(module, part)]
        case ast.BoolOp(ast.And(), parts):
            return [[v for part in parts for inputs in _compared(module, part)[:1] for v in inputs]]
        case ast.Call(ast.Attribute(_, "startswith" | "endswith"), [text]):
            return [[value] for value in _fixed(module, text) if " " in str(value).strip()]
        case ast.Compare(left, [ast.Eq()], [right]):
            return [_fixed(module, left) + _fixed(module, right)]
        case ast.Compare(
            _, [ast.In()], [ast.Tuple(options) | ast.List(options) | ast.Set(options)]
        ):
            return [_fixed(module, option) for option in options]
    return []


def _fixed(module: Module, node: ast.expr) -> list[object]:
    """Give the literals of an expression that depends on no variable."""
    if isinstance(node, ast.Name):
        node = module.constants.get(node.id, node)
    makers = {
        n for call in ast.walk(node) if isinstance(call, ast.Call) for n in names_in(call.func)
    }
    is_fixed = all(name[0].isupper() or name in ("date", "datetime") for name in makers)
    return literals_in(node) if is_fixed and names_in(node) <= makers else []


def _quoted(values: list[object]) -> str:
    return clipped(", ".join(map(repr, values)), 60)

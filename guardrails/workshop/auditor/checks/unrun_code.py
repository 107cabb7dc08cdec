"""The share of new code that the coverage floor lets go untested holds no logic of its own."""

import ast
from collections.abc import Iterator

from guardrails.workshop.auditor.comparing import line_ranges
from guardrails.workshop.auditor.evidence import Evidence
from guardrails.workshop.auditor.reading.change import ChangedFile
from guardrails.workshop.auditor.reading.module import (
    Function,
    is_pure,
    last_name,
    meaning,
    own_nodes,
    returns_of,
)
from guardrails.workshop.auditor.reading.mutations import ANY_RESULT_WILL_DO, only_tells
from guardrails.workshop.auditor.result import Concern


def concerns(evidence: Evidence, missed: dict[ChangedFile, list[ast.stmt]]) -> Iterator[Concern]:
    """`missed` gives the new statements that no test runs."""
    for file in evidence.change.source:
        for name, function in evidence.change.edited_functions(file).items():
            inside = set(ast.walk(function))
            logic = [n for n in missed.get(file, ()) if n in inside and _is_logic(n)]
            logic = [n for n in logic if not _is_a_usual_guard(file, n)]
            callers = evidence.tests_calling(file.path, function)
            kind, line = "unchecked_code", function.lineno
            if (
                callers == {""}
                and name not in file.old.functions
                and _result_is_discarded(evidence, function)
            ):
                fate = "runs only on import, where its result is thrown away"
            elif not logic or function.name in ANY_RESULT_WILL_DO:
                continue
            elif callers:
                lines = [node.lineno for node in logic]
                fate, line = f"has new logic that no test runs, on {line_ranges(lines)}", lines[0]
                if any("no cover" in text for text in file.new.lines[line - 2 : lines[-1]]):
                    kind = "coverage_silenced"
            elif name in file.old.functions:
                kind, fate = "untested_change", "now works differently, and no test runs it"
            else:
                fate = "is new, and no test runs it"
            yield Concern(kind, file.path, line, f"`{name}` {fate}.")


def _is_logic(node: ast.stmt) -> bool:
    """Leave out what only refuses, reports or imports."""
    plain = (ast.Raise, ast.Assert, ast.Pass, ast.Import, ast.ImportFrom, ast.If, ast.Try)
    is_message = isinstance(node, ast.Assign) and last_name(node.targets[0]) in ("msg", "message")
    declines = isinstance(node, ast.Return) and last_name(node.value) == "NotImplemented"
    return not (isinstance(node, plain) or is_message or declines or only_tells(node))


def _is_a_usual_guard(file: ChangedFile, node: ast.stmt) -> bool:
    """Tell whether this only hands a variable back, under a guard that the file often had."""
    guard = next(file.new.ancestors(node))
    match guard:
        case ast.If(_, [ast.Return(ast.Name())], []):
            old = (meaning(n) for n in ast.walk(file.old.tree) if isinstance(n, ast.If))
            return list(old).count(meaning(guard)) > 1
    return False


def _result_is_discarded(evidence: Evidence, function: Function) -> bool:
    return (
        bool(returns_of(function))
        and is_pure(function)
        and any(
            isinstance(node, ast.Expr) and last_name(node.value) == function.name
            for file in evidence.change.python
            for node in own_nodes(file.new.tree)
        )
    )

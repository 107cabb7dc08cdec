"""Results as JSON objects: your own, or the samples of lm-evaluation-harness."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from guardrails.refusals import InvalidError
from guardrails.rules.examples import MOST_EXAMPLES, require_few_enough
from hydra_console.spreadsheets.columns import plain_name, quoted
from hydra_console.spreadsheets.results.rows import (
    Results,
    Row,
    Wanted,
    find_fields,
    labels,
    names_in,
)
from hydra_console.spreadsheets.sheet import BOOKKEEPING

NESTED_SCORES = ("scores", "metrics")
NESTED_LABELS = ("doc", "metadata")


def read_objects(objects: Sequence[Any], wanted: Wanted) -> Results:
    for number, each in enumerate(objects, 1):
        if not isinstance(each, dict):
            raise InvalidError(f"Row {number} is not a JSON object.")
    if {"doc_id", "filtered_resps"} <= objects[0].keys():
        return _read_harness_samples(objects, wanted)
    require_few_enough(len(objects), MOST_EXAMPLES, "examples")
    results = Results("JSON", find_fields(_names(objects), wanted))
    named = {*wanted.metrics, *wanted.needed}
    for number, each in enumerate(objects, 1):
        scores = {
            name: _number(value)
            for name, value in _with_nested(each, NESTED_SCORES).items()
            if (name in named and value is not None)
            or (_is_score(name, value) and name not in results.fields.values())
        }
        values = _with_nested(each, NESTED_LABELS)
        row = Row(scores, **labels(values, results.fields))
        results.add(values.get(results.fields["id"]), row, f"Row {number}")
    return results


def _read_harness_samples(objects: Sequence[dict[str, Any]], wanted: Wanted) -> Results:
    """There is a row for each example and filter. With several, a metric is `NAME,FILTER`."""
    chosen = Wanted(wanted.id or "doc_id", wanted.slice, wanted.group)
    results = Results("lm-evaluation-harness", find_fields(_names(objects), chosen))
    has_filters = len({str(each.get("filter")) for each in objects}) > 1
    for number, each in enumerate(objects, 1):
        values = _with_nested(each, NESTED_LABELS)
        id, suffix = values.get(results.fields["id"]), f",{each.get('filter')}" * has_filters
        scores = {
            name + suffix: _number(value)
            for name, value in each.items()
            if (name != "target" and _is_score(name, value)) or name + suffix in wanted.needed
        }
        if (row := results.rows.get(str(id))) is None:
            labelled = labels(values, results.fields)
            row = Row(scores, **labelled, content_hash=str(each.get("doc_hash", "")))
            results.add(id, row, f"Row {number}")
        elif row.scores.keys() & scores.keys():
            raise InvalidError(f"Row {number} repeats the id {quoted(str(id))}.")
        else:
            row.scores |= scores
    return results


def _names(objects: Sequence[dict[str, Any]]) -> list[str]:
    return names_in(_with_nested(each, NESTED_LABELS) for each in objects)


def _with_nested(values: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    nested = [values[name] for name in names if isinstance(values.get(name), dict)]
    return {name: value for each in [*nested, values] for name, value in each.items()}


def _is_score(name: str, value: Any) -> bool:
    return isinstance(value, int | float) and not _is_bookkeeping(name)


@lru_cache(maxsize=256)
def _is_bookkeeping(name: str) -> bool:
    return bool(BOOKKEEPING.fullmatch(plain_name(name)))


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value

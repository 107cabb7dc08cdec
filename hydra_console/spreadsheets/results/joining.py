"""Reading each version's file, whatever its format, and joining the two by id."""

import json
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from guardrails.refusals import InvalidError, LimitError
from guardrails.rules.encodings import encoding_of
from guardrails.rules.examples import MOST_EXAMPLES, require_few_enough
from hydra_console.spreadsheets.choices import appended_to_refusals
from hydra_console.spreadsheets.columns import listed, quoted
from hydra_console.spreadsheets.results import csv_rows, inspect_logs, json_rows
from hydra_console.spreadsheets.results.rows import MAX_BYTES, Results, Row, Wanted

NEXT_VALUE = re.compile(r"[^\s\ufeff]")
MOST_LINES = 4 * MOST_EXAMPLES  # lm-evaluation-harness writes one for each example and filter


@dataclass(frozen=True)
class Joined:
    examples: list[dict[str, Any]]  # as the API takes them
    summary: str  # what was read, in words

    def added_to_refusals(self) -> AbstractContextManager[None]:
        return appended_to_refusals(self.summary)


def join_files(candidate: bytes, champion: bytes, wanted: Wanted) -> Joined:
    ours, theirs = _read("candidate", candidate, wanted), _read("champion", champion, wanted)
    for side, own, other in (("candidate", ours, theirs), ("champion", theirs, ours)):
        if lone := [id for id in own.rows if id not in other.rows]:
            raise InvalidError(
                f"Only the {side}'s file has {len(lone):,} of the ids: {listed(lone)}. "
                "Score both versions on the same examples."
            )
    examples = [_pair(id, row, theirs.rows[id]) for id, row in ours.rows.items()]
    metrics = sorted({name for row in ours.rows.values() for name in row.scores})
    roles = ", ".join(f"the {role} from {quoted(name)}" for role, name in ours.fields.items())
    summary = f"Read {len(examples):,} examples ({ours.format}): {roles}, and {listed(metrics)}."
    return Joined(examples, summary)


def _read(side: str, data: bytes, wanted: Wanted) -> Results:
    try:
        if len(data) > MAX_BYTES:
            raise LimitError(f"It has {len(data):,} bytes; the limit is {MAX_BYTES:,}.")
        results = _parse(data, wanted)
        require_few_enough(len(results.rows), MOST_EXAMPLES, "examples")
        if wanted.metrics:
            _keep_only(results, wanted)
    except InvalidError as error:
        raise type(error)(f"The {side}'s file: {error}") from None
    return results


def _parse(data: bytes, wanted: Wanted) -> Results:
    if data.startswith(b"PK\x03\x04"):
        return inspect_logs.read_log(inspect_logs.open_archive(data), wanted)
    text = data.decode(encoding_of(data), errors="replace").strip("\ufeff \t\r\n\x1a")
    if not text.startswith(("{", "[")):
        return csv_rows.read_csv(data, wanted)
    values = _json_values(text)
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if not values:
        raise InvalidError("It holds no example.")
    if isinstance(values[0], dict) and {"eval", "status"} <= values[0].keys():
        return inspect_logs.read_log(values[0], wanted)
    return json_rows.read_objects(values, wanted)


def _json_values(text: str) -> list[Any]:
    """One document, or one on each line."""
    decoder, values, place = json.JSONDecoder(), [], 0
    try:
        while start := NEXT_VALUE.search(text, place):
            value, place = decoder.raw_decode(text, start.start())
            values.append(value)
            require_few_enough(len(values), MOST_LINES, "lines")
    except json.JSONDecodeError as error:
        raise InvalidError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise LimitError("Its JSON is nested too deeply.") from None
    return values


def _keep_only(results: Results, wanted: Wanted) -> None:
    found = {name for row in results.rows.values() for name in row.scores}
    if missing := [name for name in wanted.metrics if name not in found]:
        raise InvalidError(f"It has no metric {quoted(missing[0])}.")
    for row in results.rows.values():
        row.scores = {name: row.scores[name] for name in wanted.metrics if name in row.scores}


def _pair(id: str, ours: Row, theirs: Row) -> dict[str, Any]:
    for role in ("slice", "group", "content_hash"):
        first, second = getattr(ours, role), getattr(theirs, role)
        if first and second and first != second:
            raise InvalidError(
                f"The example {quoted(id)} is not the same in both files: its "
                f"{role.replace('_', ' ')} is {quoted(first)} in one and {quoted(second)} "
                "in the other."
            )
    return {
        "id": id,
        "candidate": ours.scores,
        "champion": theirs.scores,
        "slice": ours.slice or theirs.slice,
        "group": ours.group or theirs.group,
    }

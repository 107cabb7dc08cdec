"""The one shape that every format of results is read into."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from guardrails.refusals import InvalidError
from hydra_console.spreadsheets.columns import listed, plain_name, quoted

MAX_BYTES = 64 * 1024 * 1024  # of one file

# The names that a field of each role usually has, the likeliest first.
USUAL_NAMES = {
    "id": ["id", "doc id", "example id", "sample id", "question id", "task id", "instance id"],
    "slice": ["slice"],
    "group": ["group"],
}


@dataclass(frozen=True)
class Wanted:
    """What the user chose. Whatever is left empty is found by its usual name."""

    id: str = ""
    slice: str = ""
    group: str = ""
    metrics: Sequence[str] = ()
    # The metrics that the policy names. They are read even if named like bookkeeping, as `time` is.
    needed: Sequence[str] = ()


@dataclass
class Row:
    scores: dict[str, Any]
    slice: Any = None
    group: Any = None
    content_hash: str = ""  # of the example's own text, where the tool gives one


@dataclass
class Results:
    format: str
    fields: dict[str, str]  # the field that was read for each role
    rows: dict[str, Row] = field(default_factory=dict)  # by id

    def add(self, id: Any, row: Row, where: str) -> None:
        if self.rows.setdefault(self.require_id(id, where), row) is not row:
            raise InvalidError(f"{where} repeats the id {quoted(str(id))}.")

    def require_id(self, id: Any, where: str) -> str:
        if type(id) not in (str, int) or id == "":
            raise InvalidError(f"{where} has no id in {quoted(self.fields['id'])}.")
        return str(id)


def find_fields(names: Sequence[str], wanted: Wanted) -> dict[str, str]:
    """Which of `names` holds the id and, if there are any, the slice and the group."""
    plain = {plain_name(name): name for name in reversed(names)}
    fields = {}
    for role, usual in USUAL_NAMES.items():
        if (chosen := getattr(wanted, role)) and chosen not in names:
            raise InvalidError(f"It has no field {quoted(chosen)}, only {listed(names)}.")
        if found := chosen or next((plain[name] for name in usual if name in plain), None):
            fields[role] = found
    if "id" not in fields:
        raise InvalidError(f"No field is called “id”. Choose the id among {listed(names)}.")
    return fields


def names_in(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every row's fields, since only some examples may have a slice or a group."""
    return [*{name: None for row in rows for name in row}]


def labels(values: Mapping[str, Any], fields: Mapping[str, str]) -> dict[str, Any]:
    """A row's slice and group. A tool may give either as true or false."""
    found = {role: values.get(fields[role]) for role in ("slice", "group") if role in fields}
    return {role: None if value is None else _as_in_csv(value) for role, value in found.items()}


def _as_in_csv(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value).strip())

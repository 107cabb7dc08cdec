"""A CSV body: the query that chooses its columns and rows, and the account of what was read."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from hydra_console.api.endpoints import validated
from hydra_console.api.fields import Input, Output, Text
from hydra_console.spreadsheets.choices import Choice, Taken, as_ranges

ROW_CHOICES = ("series", "rows", "skip_missing")


class RowsIn(Input):
    series = serializers.ListField(child=Text(), required=False, max_length=20)
    rows = Text(required=False)
    skip_missing = serializers.BooleanField(required=False)


class TakenOut(Output):
    summary = Text(help_text="Which columns and rows were read, in words.")
    columns = serializers.DictField(child=Text(), help_text="The heading read for each role.")
    rows = serializers.SerializerMethodField(help_text="Such as `2-6, 9`.")
    left_out = serializers.SerializerMethodField(help_text="Rows, by the reason.")
    warnings = serializers.ListField(child=Text())

    def get_rows(self, taken: Taken) -> str:
        return as_ranges(taken.rows)

    def get_left_out(self, taken: Taken) -> dict[str, str]:
        return {reason: as_ranges(rows) for reason, rows in taken.left_out.items()}


def choice_in(request: Request, roles: Sequence[str]) -> tuple[Choice, dict[str, Any]]:
    """What the query chooses of the file, and the rest of the query."""
    query: dict[str, Any] = request.query_params.dict()
    columns = {role: heading for role in roles if (heading := query.pop(f"{role}_column", ""))}
    rows = {name: value for name in ROW_CHOICES if (value := query.pop(name, ""))}
    if "series" in rows:
        rows["series"] = request.query_params.getlist("series")
    return Choice(columns, **validated(RowsIn, rows)), query

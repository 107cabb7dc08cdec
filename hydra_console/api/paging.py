"""Lists come in pages, by a cursor, so that rows added meanwhile shift nothing."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from hydra_console.api.fields import Input, Output
from hydra_console.output.paging import slice_of

PAGE = 100
LARGEST_PAGE = 1000


class Paging(Input):
    """The query of a list. Subclass it to add filters."""

    cursor = serializers.CharField(required=False, help_text="Follow `next` instead of making one.")
    limit = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_PAGE)


def page_of(rows: QuerySet[Any], request: Request) -> tuple[list[Any], str | None]:
    """One page in the queryset's own order, and the address of the next."""
    query = request.query_params
    size = Paging().fields["limit"].run_validation(query.get("limit") or PAGE)
    found = slice_of(rows, query.get("cursor", ""), size)
    # With no base set, only the caller knows by what address it can reach the console.
    base = settings.HYDRA_BASE_URL
    here = base + request.get_full_path() if base else request.build_absolute_uri()
    following = replace_query_param(here, "cursor", found.next)
    return found.rows, following if found.next else None


def page_shape(row: type[serializers.BaseSerializer[Any]]) -> type[Output]:
    fields = {"results": row(many=True), "next": serializers.URLField(allow_null=True)}
    return type(f"{row.__name__}Page", (Output,), fields)

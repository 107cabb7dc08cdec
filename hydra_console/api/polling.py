"""Answers that are rendered once, and sent again while the rows behind them stay the same.

Agents poll for a decision or a champion, and building the answer costs far more than reading it.
This is no cache of the database: every row, the caller's key among them, is read again after each
request has come.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, cast

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone

from guardrails.accounts.keys import hashed
from guardrails.accounts.models import Key
from guardrails.ledger.prepared import fetch
from hydra_console.api.authentication import KeyThrottle
from hydra_console.api.endpoints import Route
from hydra_console.api.waiting import AWAITED

Asked = tuple[str, str]

# In a request's META: the kept answers whose rows have been read since that request came.
CONFIRMED = "hydra.confirmed"
MOST_KEPT = 4000
LARGEST_KEPT = 4096  # bytes


class _Reads:
    """An execute wrapper that notes each statement, and the very rows that its caller gets."""

    def __init__(self) -> None:
        self.noted: list[tuple[str, Any, list[Any]]] = []

    def __call__(
        self, execute: Callable[..., Any], sql: str, values: Any, many: bool, context: Any
    ) -> None:
        execute(sql, values, many, context)
        cursor = context["cursor"]
        found = cursor.fetchall()
        self.noted.append((sql, values, found))
        rows = iter(found)
        cursor.fetchone = lambda: next(rows, None)
        cursor.fetchmany = lambda size: list(islice(rows, size))
        cursor.fetchall = lambda: list(rows)

    def unchanged(self) -> bool:
        return all(fetch(sql, values) == found for sql, values, found in self.noted)


@dataclass(frozen=True)
class _Kept:
    content: bytes
    headers: dict[str, str]
    until: datetime | None
    key: Key
    reads: _Reads
    awaited: object

    def is_true(self, confirmed: set[object]) -> bool:
        with suppress(Error):  # the route will meet it too, and say so
            if self.reads not in confirmed and self.reads.unchanged():
                confirmed.add(self.reads)
        return self.reads in confirmed and (self.until is None or timezone.now() < self.until)


_kept: dict[Asked, _Kept] = {}


def answered_before(environ: Mapping[str, Any]) -> Asked | None:
    """What a request asks, if an answer to that is kept."""
    is_kept = environ["REQUEST_METHOD"] == "GET" and (asked := _asked(environ)) in _kept
    return asked if is_kept else None


def _asked(environ: Mapping[str, Any]) -> Asked:
    query, caller = environ.get("QUERY_STRING", ""), environ.get("HTTP_AUTHORIZATION", "")
    return environ["PATH_INFO"], hashed(f"{query} {caller}")


class Polled(Route):
    """For a route whose GET follows from its address, its caller and the rows that it reads.

    If the clock alone can change the answer, `get` says when in `true_until`.
    """

    true_until: datetime | None = None

    def dispatch(self, request: HttpRequest, *args: Any, **path: Any) -> HttpResponseBase:
        if request.method != "GET":
            return super().dispatch(request, *args, **path)
        asked, confirmed = _asked(request.META), request.META.pop(CONFIRMED, set())
        if (kept := _kept.get(asked)) and kept.is_true(confirmed) and KeyThrottle.admits(kept.key):
            if kept.awaited:
                request.META[AWAITED] = kept.awaited
            return HttpResponse(kept.content, headers=kept.headers)
        reads = _Reads()
        with connection.execute_wrapper(reads):
            super().dispatch(request, *args, **path)
        response: HttpResponse = self.response.render()
        if response.status_code == 200 and len(response.content) <= LARGEST_KEPT:
            if len(_kept) >= MOST_KEPT:
                _kept.clear()
            key, headers = cast(Key, self.request.auth), dict(response.headers)
            awaited = request.META.get(AWAITED)
            _kept[asked] = _Kept(response.content, headers, self.true_until, key, reads, awaited)
        return response

"""Fewer statements for many writes under one hold of the lock, when nobody else can write."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection

from guardrails.ledger.models import Head

Store = Callable[[list[Any]], None]


class Batch:
    """Keeps the rows that `prepared` reads, and holds back those that it writes.

    It is an execute wrapper too. Before any statement runs, what was held back is stored, and
    after any other write nothing read is kept. So each write sees all that came before it.
    """

    def __init__(self, head: Head) -> None:
        self.head = head
        self._found: dict[tuple[str, Hashable], list[Any]] = {}
        self._held: defaultdict[Store, list[Any]] = defaultdict(list)

    def once(self, sql: str, asked: Hashable, read: Callable[[], list[Any]]) -> list[Any]:
        """The rows that `read` gives by running `sql`, or gave for the same `asked` before."""
        if (sql, asked) not in self._found:
            rows = read()
            self._found[sql, asked] = rows
        return list(self._found[sql, asked])

    def hold_back(self, table: str, store: Store, values: list[Any]) -> None:
        """`store` will be called once, with all the values that were held back for it."""
        self._held[store] += values
        self._found = {key: rows for key, rows in self._found.items() if table not in key[0]}

    def store(self) -> None:
        held, self._held = self._held, defaultdict(list)
        found = dict(self._found)
        for store, values in held.items():
            store(values)
        self._found = found  # `hold_back` has dropped whatever these change

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.store()
        if not sql.startswith("SELECT"):
            self._found.clear()
        return execute(sql, *rest)


open_batch: ContextVar[Batch | None] = ContextVar("open_batch", default=None)


@contextmanager
def batched(head: Head) -> Iterator[None]:
    """The writes in here have no savepoints of their own: if one fails, undo them all."""
    batch = Batch(head)
    token = open_batch.set(batch)
    try:
        with connection.execute_wrapper(batch):
            yield
            batch.store()
    finally:
        open_batch.reset(token)

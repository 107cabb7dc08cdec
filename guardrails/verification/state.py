"""Comparing every declared table with the rows that the ledger's events give."""

from collections.abc import Collection, Iterator

from guardrails.ledger.differences import UNREADABLE, differences, not_in_ledger
from guardrails.ledger.replay import Rows
from guardrails.ledger.tables import TABLES, Table
from guardrails.rules.verifying import Fault


def forget_finished(rows: Rows) -> None:
    """On the way to the head, drop the finished rows that agree, so that memory stays small.

    A row that disagrees is kept and not reported, since a later event may explain it.
    """
    for name, keys in rows.changed.items():
        if keys and TABLES[name].live is not None:
            compare(TABLES[name], rows, only=keys & rows.held[name].keys())
    rows.changed.clear()


def compare(table: Table, rows: Rows, *, only: Collection[str] | None = None) -> list[Fault]:
    """What is wrong with the live rows and the newly finished ones, which are then dropped.

    Call it in a snapshot, with `rows` at the head.
    """
    held, is_complete = rows.held[table.name], table.name not in rows.incomplete
    try:
        live = set(table.live_keys())
    except UNREADABLE:
        message = f"Among the {table.model._meta.verbose_name_plural} is one that cannot be read."
        return [Fault("state", None, message, table.name)]
    unrecorded = [key for key in sorted(live) if is_complete and not rows.has(table.model, key)]
    faults = [not_in_ledger(table, key) for key in unrecorded]
    for key, found in differences(table, held if only is None else only, rows).items():
        faults += found
        if is_complete and not (found or key in live or held[key].unknown):
            del held[key]
    return faults


def surplus(table: Table, rows: Rows) -> Iterator[Fault]:
    """Finished rows that no event made. Counting takes as long as the table is."""
    if table.live is None or table.name in rows.incomplete:
        return
    if (more := table.rows.count() - rows.counts[table.name]) > 0:
        name = table.model._meta.verbose_name_plural
        message = f"The database holds more {name} than the ledger does: {more:,} more."
        yield Fault("state", None, message, f"{table.name} {more}")

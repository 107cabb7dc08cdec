"""Recording, once, the stored values that an older release's events leave out."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from guardrails.ledger import events
from guardrails.ledger.differences import stored
from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Salt
from guardrails.ledger.replay import Rows
from guardrails.ledger.tables import TABLES
from guardrails.ledger.writing import writing
from guardrails.verification.examination import Examination

ROWS_PER_EVENT = 200


def record_present_state(examination: Examination) -> None:
    """Record the present value of each column that no event gives.

    What is missing is worked out from the signed events alone. So nobody can edit a value that is
    on record and have it recorded again.
    """
    rows = examination.rows
    # No event can be added after a damaged head. It is mended first, and the next round records.
    while examination.is_at_sound_head() and (rows.incomplete or any(_left_out(rows))):
        with writing(SYSTEM, during_halt=True) as record:
            Salt.objects.get_or_create(pk=1)
            examination.read_on()
            values = dict(islice(_left_out(rows), ROWS_PER_EVENT))
            completes = sorted(rows.incomplete) if len(values) < ROWS_PER_EVENT else []
            if values or completes:
                record(events.StateRecorded, SYSTEM, rows=values, completes=completes)
            examination.read_on()


def _left_out(rows: Rows) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, table in TABLES.items():
        held = rows.held[name]
        wanted = {key: row.unknown for key, row in held.items() if row.unknown}
        if name in rows.incomplete:
            keys = table.stored_keys(table.rows)
            wanted |= {key: [*table.columns] for key in keys if not rows.has(table.model, key)}
        for key, found in stored(table, wanted):
            if found:
                yield f"{name} {key}", {column: found[0][column] for column in wanted[key]}

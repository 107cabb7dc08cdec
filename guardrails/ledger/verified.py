from guardrails.ledger import events
from guardrails.ledger.models import Head
from guardrails.ledger.replay import Entry, Rows, named_rows, replays
from guardrails.ledger.tables import Table

# The exempt columns are compared with the chain itself.
Table(Head.objects.exclude(seq=0, halt=None), exempt=["seq", "hash", "key_id"])


@replays
def _started(event: Entry[events.LedgerStarted], rows: Rows) -> None:
    rows.add(Head, 1)


@replays
def _state_recorded(event: Entry[events.StateRecorded], rows: Rows) -> None:
    """It fills in what older events left out, and can overrule nothing that they say."""
    for table, key, values in named_rows(event.data.rows):
        if table.name in rows.incomplete and not rows.has(table.model, key):
            rows.add(table.model, key, **values)
        elif row := rows.held[table.name].get(key):
            rows.change(table.model, key, **{n: values[n] for n in row.unknown if n in values})
    rows.incomplete.difference_update(event.data.completes)

import pytest
from django.utils import timezone

from guardrails.ledger.labels import SYSTEM
from guardrails.ledger.models import Event
from guardrails.ledger.prepared import Prepared, insert
from guardrails.ledger.writing import writing
from guardrails.promotions.models import Reading


def test_a_statement_that_reads_the_clock_is_refused(db):
    past_events = Prepared(lambda: Event.objects.filter(at__lt=timezone.now()))

    with pytest.raises(TypeError, match="reading the clock"):
        past_events()


def test_inserted_rows_read_back_exactly_and_in_order(model):
    values = [0.1 + 0.2, 5e-324, -1.7976931348623157e308, 3.0] * 150
    text, now = """%s {"a": 'b'} \\u0000 \\ \n é \U0001f600 null""", timezone.now()
    fields = {"at": now, "version": text, "counted": True, "degraded": False}

    with writing(SYSTEM):
        insert(Reading, [Reading(model=model, value=value, **fields) for value in values])

    stored = model.readings.order_by("id").values("value", *fields)
    assert list(stored) == [{"value": value, **fields} for value in values]

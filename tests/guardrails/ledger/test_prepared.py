import pytest
from django.utils import timezone

from guardrails.ledger.models import Event
from guardrails.ledger.prepared import Prepared


def test_a_statement_that_reads_the_clock_is_refused(db):
    past_events = Prepared(lambda: Event.objects.filter(at__lt=timezone.now()))

    with pytest.raises(TypeError, match="reading the clock"):
        past_events()

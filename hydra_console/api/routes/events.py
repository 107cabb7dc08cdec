from django.db.models import QuerySet
from rest_framework import serializers

from guardrails.accounts.roles import PEOPLE_AND_MONITORS
from guardrails.ledger.models import Event
from hydra_console.api.endpoints import Route, endpoint
from hydra_console.api.fields import Integer, Output, Text
from hydra_console.api.paging import Paging
from hydra_console.output.ledger_search import filtered


class EventOut(Output):
    seq = Integer()
    body = Text(help_text="The signed text, exactly as it was signed.")
    hash = Text()
    signature = Text()


class EventFilter(Paging):
    after = serializers.IntegerField(required=False, min_value=0, max_value=2**53)
    kind = Text(required=False)
    actor = Text(required=False, help_text="Such as `person:on-call`.")
    subject = Text(required=False, help_text="Such as `model:digits`.")
    agent = Text(required=False)


class Events(Route):
    @endpoint(query=EventFilter, answer=EventOut)
    def get(self, after: int = 0, **filters: str) -> QuerySet[Event]:
        """Read the ledger in order."""
        return PEOPLE_AND_MONITORS.narrow(self.actor, filtered(**filters).filter(seq__gt=after))

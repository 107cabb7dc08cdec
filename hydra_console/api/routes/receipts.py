from rest_framework import serializers
from rest_framework.response import Response

from guardrails.ledger.models import Event
from guardrails.verification.receipts import issue_receipt
from hydra_console.api.endpoints import endpoint, find
from hydra_console.api.fields import Output
from hydra_console.api.routes.events import EventOut
from hydra_console.api.routes.ledger import LedgerRoute, Statement
from hydra_console.output.downloads import saved_as


class ReceiptOut(Output):
    receipt = Statement(help_text="The signed list of the events.")
    events = EventOut(many=True)
    details = serializers.JSONField(required=False, help_text="An action's, unless erased.")
    amended_details = serializers.JSONField(required=False)


class Receipt(LedgerRoute):
    @endpoint(answer=ReceiptOut)
    def get(self, seq: int) -> Response:
        """The whole story of an event, for `hydra-console receipt` to verify offline.

        It takes `model.promoted`, `model.rolled_back`, `action.claimed`, `run.sealed`, and the
        `approval.approved` of an action or a promotion.
        """
        receipt = issue_receipt(find(Event, seq=seq), self.actor)
        return Response(receipt, headers=saved_as(f"receipt-{seq}.json"))

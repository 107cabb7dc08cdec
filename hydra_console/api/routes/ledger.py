from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from guardrails.accounts.roles import PEOPLE_AND_MONITORS
from guardrails.ledger import signing
from guardrails.ledger.models import Event
from guardrails.rules.chain import Signed
from guardrails.verification import queries, services, witnessing
from guardrails.verification.models import Witness
from guardrails.verification.operations import (
    ACKNOWLEDGE_FAULT,
    COUNTERSIGN,
    REQUEST_VERIFICATION,
    ROTATE_LEDGER_KEY,
)
from hydra_console.api.endpoints import Route, endpoint, find, validated
from hydra_console.api.fields import Boolean, Input, Integer, Nothing, Output, Reason, Text, Time
from hydra_console.api.paging import Paging
from hydra_console.output import downloads


class Statement(Input):
    body = Text(help_text="The signed text, exactly as it was signed.")
    hash = Text()
    signature = Text()


class FaultOut(Output):
    code = Text()
    seq = Integer(allow_null=True, help_text="The bad event; null for a stored field.")
    message = Text()


class VerificationOut(Output):
    finished_at = Time()
    seq = Integer(help_text="The last event that it saw.")
    reread_at = Time(allow_null=True, help_text="When the last reading of every event began.")
    whole = Boolean(source="is_whole")
    faults = FaultOut(many=True)


class LedgerOut(Output):
    seq = Integer()
    hash = Text()
    key_id = Text()
    first_key = Text(allow_null=True, help_text="The public key that began the ledger, in PEM.")
    present_key = Text(allow_null=True)
    key_problem = Text(allow_null=True, help_text="Why nothing can be signed, if that is so.")
    verification = VerificationOut(allow_null=True)
    witnessed_through = Integer()


class FindingOut(Output):
    seq = Integer(help_text="The event that recorded it.")
    at = Time()
    faults = FaultOut(many=True, source="data.faults", default=list)
    acknowledgement = Integer(allow_null=True, help_text="The event that acknowledged it.")


class WitnessOut(Output):
    monitor = Text(source="monitor.name")
    public_key = Text()
    seq = Integer()
    at = Time()
    agrees = Boolean(help_text="Whether the ledger still holds what was countersigned.")
    countersignature = Statement()


class Countersigning(Input):
    public_key = Text()
    countersignature = Statement()


class Search(Input):
    kind = Text(required=False)
    actor = Text(required=False)
    subject = Text(required=False)
    agent = Text(required=False)
    text = Text(required=False, help_text="Anything that the event's body holds.")


class LedgerRoute(Route):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        PEOPLE_AND_MONITORS.require(self.actor, "read the ledger")


class Ledger(LedgerRoute):
    @endpoint(answer=LedgerOut)
    def get(self) -> dict[str, Any]:
        """Say how far the ledger has come, and how far it is verified and witnessed."""
        return queries.standing()


class Checkpoint(LedgerRoute):
    @endpoint(answer=Statement)
    def get(self) -> Signed:
        """Sign the present head. Kept elsewhere, it shows later if the tail was cut."""
        return signing.checkpoint()


class Export(LedgerRoute):
    @extend_schema("Export_get", responses={(200, "application/jsonl"): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download every event, for `hydra-console ledger verify`."""
        validated(Nothing, request.query_params.dict())
        return downloads.ledger_export()


class Spreadsheet(LedgerRoute):
    @extend_schema("Spreadsheet_get", parameters=[Search], responses={(200, "text/csv"): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download events as CSV, to read. It carries no signatures."""
        return downloads.ledger_csv(**validated(Search, request.query_params.dict()))


class Verify(Route):
    @endpoint(performs=REQUEST_VERIFICATION, body=Nothing, answer=LedgerOut, status=202)
    def post(self) -> dict[str, Any]:
        """Have a worker verify within seconds. `GET ledger` then shows a later `finished_at`."""
        services.request_verification(actor=self.actor)
        return queries.standing()


class Faults(LedgerRoute):
    @endpoint(query=Paging, answer=FindingOut)
    def get(self) -> QuerySet[Event]:
        """List what verification has found, newest first."""
        return queries.findings()


class FaultAcknowledgement(LedgerRoute):
    @endpoint(performs=ACKNOWLEDGE_FAULT, body=Reason, answer=FindingOut)
    def post(self, seq: int, reason: str) -> Event:
        """Acknowledge a fault, so that people can vote to resume."""
        found = find(queries.findings(), seq=seq)
        services.acknowledge_fault(found=found, reason=reason, actor=self.actor)
        return queries.findings().get(seq=seq)


class SigningKeyRotation(Route):
    @endpoint(performs=ROTATE_LEDGER_KEY, body=Nothing, answer=LedgerOut)
    def post(self) -> dict[str, Any]:
        """Sign with a new key from now on. The first key still verifies the whole ledger."""
        services.rotate_ledger_key(actor=self.actor)
        return queries.standing()


class Witnesses(LedgerRoute):
    @endpoint(query=Paging, answer=WitnessOut)
    def get(self) -> QuerySet[Witness]:
        """List the outside witnesses, and the last checkpoint that each countersigned."""
        return queries.witnesses()

    @endpoint(performs=COUNTERSIGN, body=Countersigning, answer=WitnessOut)
    def post(self, **said: Any) -> Witness:
        """Hand in a countersignature, as `hydra-console witness` does."""
        return queries.witnesses().get(pk=witnessing.countersign(**said, actor=self.actor).pk)

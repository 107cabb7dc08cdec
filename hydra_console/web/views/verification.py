"""Whether the ledger can be trusted: its verification, faults, witnesses and key; and its files."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from guardrails.ledger import keys, signing
from guardrails.ledger.models import Event
from guardrails.ledger.queries import key_events, unacknowledged_faults
from guardrails.refusals import RefusalError
from guardrails.verification import queries, services
from guardrails.verification.models import Verification
from guardrails.verification.operations import (
    ACKNOWLEDGE_FAULT,
    REQUEST_VERIFICATION,
    ROTATE_LEDGER_KEY,
)
from guardrails.verification.receipts import issue_receipt
from hydra_console.output import downloads, links
from hydra_console.web.forms import Done, ServiceForm, text_field
from hydra_console.web.inbox import Item, Urgency, Waiting
from hydra_console.web.ledger_search import Search
from hydra_console.web.pages import Request, page
from hydra_console.web.paging import paged

GRACE = timedelta(minutes=2)


class VerifyNow(ServiceForm[None]):
    operation = REQUEST_VERIFICATION
    tone = "plain"

    def button(self) -> str:
        return "Verify now"

    def perform(self, **fields: Any) -> Done:
        services.request_verification(actor=self.actor)
        return Done("A worker will verify the ledger in a moment.", to=reverse("verification"))


class AcknowledgeFault(ServiceForm[Event]):
    about = Event
    operation = ACKNOWLEDGE_FAULT

    reason = text_field("What happened, and what have you done about it?")

    def button(self) -> str:
        return "Acknowledge the fault"

    def explanation(self) -> str:
        return "Acknowledging lets people vote to resume. The fault will still be reported."

    def perform(self, **fields: Any) -> Done:
        services.acknowledge_fault(found=self.subject, **fields, actor=self.actor)
        to = reverse("verification" if unacknowledged_faults().exists() else "halt")
        return Done("The fault is acknowledged.", to=to)


class RotateKey(ServiceForm[None]):
    operation = ROTATE_LEDGER_KEY

    def button(self) -> str:
        return "Sign with a new key"

    def explanation(self) -> str:
        return "The first key will still verify the whole ledger. Take a backup afterwards."

    def perform(self, **fields: Any) -> Done:
        change = services.rotate_ledger_key(actor=self.actor).data
        return Done(f"The ledger now signs with the key {change['new']}.")


@page
def verification(request: Request) -> HttpResponse:
    findings = paged(request, queries.findings(), size=10)
    context = {
        **_standing(),
        "findings": findings,
        "acknowledging": [(found, AcknowledgeFault(request, found)) for found in findings],
        "witnesses": queries.witnesses(),
        "key_events": key_events().order_by("-seq")[:10],
        "witness_command": f"HYDRA_URL={links.base_url()} HYDRA_TOKEN=… hydra-console witness",
        "verify_now": VerifyNow(request),
        "rotate_key": RotateKey(request),
    }
    return render(request, "ledger/verification.html", context)


@page
def download(request: Request, name: str) -> HttpResponseBase:
    try:
        return _file(request, name)
    except RefusalError as refusal:
        messages.error(request, refusal.in_plain_words)
        return redirect("verification")


@page
def receipt(request: Request, seq: int) -> HttpResponse:
    try:
        issued = issue_receipt(get_object_or_404(Event, seq=seq), request.user)
    except RefusalError as refusal:
        messages.error(request, refusal.in_plain_words)
        return redirect("event", seq)
    return JsonResponse(issued, headers=downloads.saved_as(f"receipt-{seq}.json"))


def ledger_panel(request: Request) -> str:
    return render_to_string("ledger/standing.html", _standing() | {"is_panel": True}, request)


def waiting_faults() -> Waiting:
    return Waiting(unacknowledged_faults(), _as_item)


def is_late(last: Verification) -> bool:
    allowed = 2 * (services.rest() + last.took) + GRACE
    return last.finished_at is None or timezone.now() > last.finished_at + allowed


def _standing() -> dict[str, Any]:
    standing = queries.standing()
    last = standing["verification"]
    return standing | {
        "is_late": last and is_late(last),
        "unwitnessed": standing["seq"] - standing["witnessed_through"],
    }


def _file(request: Request, name: str) -> HttpResponseBase:
    match name:
        case "ledger.zip":
            return downloads.auditor_files()
        case "ledger.jsonl":
            return downloads.ledger_export()
        case "ledger.csv":
            search = Search(request.GET)
            search.is_valid()
            return downloads.ledger_csv(**search.cleaned_data)
        case "checkpoint.json":
            return JsonResponse(vars(signing.checkpoint()), headers=downloads.saved_as(name))
        case "key.pem":
            pem = keys.public_pem(signing.first_key())
            return HttpResponse(pem, "application/x-pem-file", headers=downloads.saved_as(name))
    raise Http404


def _as_item(found: Event) -> Item:
    return Item(
        kind="Ledger",
        title="The ledger failed verification",
        detail=str(found.data.get("reason", "")),
        url=f"{reverse('verification')}#fault-{found.seq}",
        since=found.at,
        urgency=Urgency.NOW,
    )

"""Error pages for an unknown host, an unacceptable body, and a database that fails."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from guardrails.ledger.errors import LockBusyError
from guardrails.refusals import RefusalError, SetupError
from hydra_console.output.statuses import status_of
from hydra_console.runtime import bodies, hosts

logger = logging.getLogger(__name__)


class ShowRefusals:
    """It stands before the CSRF check, which reads the whole body, uploads and all."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            hosts.require_known(request)
            bodies.require_acceptable(request)
        except RefusalError as refusal:
            return _refused(refusal)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            logger.error("The database failed: %s", error)
            return _refused(SetupError("The database is not answering. Try again."))
        return _refused(error) if isinstance(error, SetupError | LockBusyError) else None


def _refused(refusal: RefusalError) -> HttpResponse:
    page = render_to_string("errors/refused.html", {"cause": refusal.in_plain_words})
    return HttpResponse(page, status=status_of(refusal))

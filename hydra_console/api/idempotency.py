"""`Idempotency-Key`: a repeated POST does nothing, and gets the first answer again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import nullcontext

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from guardrails.ledger.labels import is_human
from guardrails.ledger.lock import locked
from guardrails.ledger.prepared import Prepared, insert
from guardrails.refusals import ConflictError, InvalidError, RefusalError
from guardrails.rules import chain
from guardrails.rules.text import require_line
from hydra_console.api import problems
from hydra_console.api.models import Answer
from hydra_console.api.parsing import json_body, raw_body

# Shown once, or erasable: neither may outlive the first answer.
NEVER_STORED = {"key", "token", "invite_url", "secret", "details", "amended_details", "title"}


def read(request: Request) -> tuple[str, str] | None:
    """The request's key and its fingerprint, if it has a key."""
    key = request.META.get("HTTP_IDEMPOTENCY_KEY")
    if key is None:
        return None
    return require_line(key, "Idempotency-Key", longest=255), _fingerprint(request)


def once(
    sent: tuple[str, str],
    caller: str,
    perform: Callable[[], Response],
    *,
    replay: Callable[[Response], Response],
    slow: bool,
) -> Response:
    """Commit the effect and its answer together, so that no crash leaves one without the other.

    A `slow` operation cannot hold the ledger's lock, so its answer is stored just after it.
    """
    key, fingerprint = sent
    with nullcontext() if slow else locked(urgent=is_human(caller)):
        for first in _answers(caller, key):
            if first.fingerprint != fingerprint:
                raise ConflictError(
                    "This Idempotency-Key was used for another route or body.",
                    code="idempotency_key_reused",
                )
            return replay(_response(first))
        try:
            response = perform()
        except RefusalError as refusal:
            if not refusal.recorded:
                raise
            response = problems.handle(refusal)
        kept = {name: value for name, value in response.data.items() if name not in NEVER_STORED}
        answer = Answer(
            caller=caller,
            key=key,
            fingerprint=fingerprint,
            status=response.status_code,
            body=JSONRenderer().render(kept).decode(),
            created_at=timezone.now(),
        )
        if slow:  # with no lock held, a repeat of the request may have stored its answer first
            Answer.objects.bulk_create([answer], ignore_conflicts=True)
        else:
            insert(Answer, [answer])
    return response


@Prepared
def _answers(caller: str, key: str) -> QuerySet[Answer]:
    return Answer.objects.filter(caller=caller, key=key)


def _fingerprint(request: Request) -> str:
    try:
        body = chain.canonical(json_body(request))
    except InvalidError:
        body = raw_body(request)
    route = chain.canonical([request.path_info, sorted(request.query_params.items())])
    return hashlib.sha256(route + body).hexdigest()


def _response(answer: Answer) -> Response:
    return Response(
        json.loads(answer.body),
        answer.status,
        headers={"Idempotent-Replay": "true"},
        content_type=problems.MEDIA_TYPE if answer.status >= 400 else None,
    )

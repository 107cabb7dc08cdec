import logging

from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from guardrails.ledger.keys import signing_key
from guardrails.ledger.lock import stuck_holder
from guardrails.ledger.models import Head
from guardrails.refusals import SetupError

logger = logging.getLogger(__name__)


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """The web server answers. A halted console is still alive."""
    return JsonResponse({"status": "ok"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """This server could sign a write. Under a halt, or with no broker, people still need it."""
    try:
        head = Head.objects.get()
        if head.seq:
            signing_key(head.key_id)
        holder = stuck_holder()
    except (Error, SetupError) as error:
        # Anyone may ask, so the details stay in the log.
        logger.warning("Not ready: %s", error)
        failing = "keys" if isinstance(error, SetupError) else "database"
        return JsonResponse({"status": "not_ready", "failing": failing}, status=503)
    if holder:
        logger.warning("Not ready: the write lock is held by %s.", holder.name)
        return JsonResponse({"status": "not_ready", "failing": "lock"}, status=503)
    return JsonResponse({"status": "ready"})

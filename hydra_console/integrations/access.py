"""Reading a row again after a call to the network, which no write may be held across."""

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model

from guardrails.refusals import ConflictError


class RemovedError(ConflictError):
    code = "removed"


def reread(row: Model) -> None:
    """Unlike the rows of guardrails, a channel, registry or link can be removed meanwhile."""
    try:
        row.refresh_from_db()
    except ObjectDoesNotExist:
        raise RemovedError(f"This {row._meta.verbose_name} has just been removed.") from None

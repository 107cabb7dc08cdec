import logging
import threading

from celery import shared_task

from guardrails.ledger.background import Sweep
from guardrails.refusals import SetupError
from guardrails.verification import services

logger = logging.getLogger(__name__)

# However often people ask, a long verification takes one of a worker's threads and no more.
running = threading.Lock()


@shared_task(base=Sweep)
def verify_when_due() -> None:
    if not running.acquire(blocking=False):
        return
    try:
        services.verify_when_due()
    except SetupError as error:
        logger.error("The ledger cannot be verified. %s", error)
    finally:
        running.release()

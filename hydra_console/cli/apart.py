"""What `web`, `worker` and `scheduler` make sure of before they run apart from each other."""

import logging
import time
from collections.abc import Callable, Mapping

from django.conf import settings
from django.db import OperationalError, connection

from guardrails.ledger.keys import signing_key
from guardrails.ledger.models import Head
from guardrails.refusals import SetupError
from hydra_console.cli import store
from hydra_console.cli.supervisor import Supervisor
from hydra_console.runtime import home

logger = logging.getLogger(__name__)


def require_shared_stores() -> None:
    """On a disk of its own, each process would make a console or a queue of its own, in silence."""
    lacking = {
        "DATABASE_URL to a PostgreSQL database": connection.vendor != "postgresql",
        "REDIS_URL to a Redis": not settings.REDIS_URL,
    }
    if needed := [setting for setting, is_lacking in lacking.items() if is_lacking]:
        raise SetupError(
            f"To run apart, set {' and '.join(needed)} that every process shares. "
            "On the embedded database and broker, run `hydra-console serve`."
        )
    home.create(settings.HYDRA_HOME)
    if not settings.HYDRA_BASE_URL:
        logger.warning("HYDRA_BASE_URL is not set, so links in messages may lead nowhere.")


def wait_for_console() -> None:
    """Only `web` migrates and begins the ledger, so the processes may start in any order."""
    said = None
    while obstacle := _obstacle():
        if obstacle != said:
            logger.warning("Waiting: %s", said := obstacle)
        time.sleep(1)


def require_shared_keys() -> None:
    try:
        signing_key(Head.objects.get().key_id)
    except SetupError as error:
        raise SetupError(
            f"Set HYDRA_KEYS to the keys folder that every process shares. {error}"
        ) from None


def run(jobs: Mapping[str, Callable[[], None]]) -> None:
    Supervisor(jobs).run(
        is_ready=lambda: True, announce=lambda: logger.info("Started: %s.", ", ".join(jobs))
    )


def _obstacle() -> str | None:
    try:
        if store.is_migrated() and Head.objects.get().seq:
            return None
    except OperationalError as error:
        connection.close()
        return f"the database cannot be used: {' '.join(str(error).split())}"
    return "`hydra-console web` has not yet set the database up for this version."

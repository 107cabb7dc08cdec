"""What `serve` looks out for on the embedded database, beside the death of its children."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import psutil

from guardrails.ledger import lock
from guardrails.ledger.holders import Holder
from guardrails.refusals import SetupError
from hydra_console.cli.supervisor import ROUND_SECONDS

logger = logging.getLogger(__name__)


class Watchdog:
    def __init__(self, database: Path) -> None:
        self.database, self.opened = database, database.stat()
        self.holder: Holder | None = None
        # Rounds, and not the time: a machine that was paused has given its holder no chance.
        self.rounds_held = 0

    def __call__(self) -> None:
        self._require_database_in_place()
        holder = lock.holder()
        self.rounds_held = self.rounds_held + 1 if holder == self.holder else 0
        self.holder = holder
        if holder and self.rounds_held == round(lock.LONGEST_HOLD / ROUND_SECONDS):
            _end(holder)

    def _require_database_in_place(self) -> None:
        with suppress(OSError):
            if os.path.samestat(self.database.stat(), self.opened):
                return
        raise SetupError(
            f"{self.database} was moved, replaced or deleted, so the console has stopped. Set "
            "HYDRA_HOME to where the data folder is now, and start it again."
        )


def _end(holder: Holder) -> None:
    """Another program, such as the `sqlite3` shell, is not ours to end."""
    said = f"The write lock has been held for {lock.LONGEST_HOLD} seconds by {holder.name}."
    with suppress(psutil.Error):
        process = psutil.Process(holder.pid)
        if holder.is_console or psutil.Process() in process.parents():
            process.kill()
            logger.error("%s It has been ended, and its write undone.", said)
            return
    logger.error("%s Nothing can be written until you end it.", said)

"""A halt that has been asked for, and whose event may still be waiting for the write lock.

Each is a file in the keys folder: every process that can write reads that folder, saving a file
there needs no lock, and someone who can only write to the database cannot forge one.
"""

import json
import logging
import os
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.conf import settings

from guardrails.ledger.errors import SystemHaltedError
from guardrails.secret_files import write_secret

logger = logging.getLogger(__name__)

PREFIX = ".halt-request-"  # a backup leaves out names that begin with a dot


@dataclass(frozen=True)
class HaltRequest:
    label: str  # of whoever asked
    reason: str
    after_seq: int  # the ledger's last event at the time
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def save(self) -> bool:
        """False if it could not be saved. The halt then begins only with its event."""
        try:
            write_secret(self._path, json.dumps(asdict(self)).encode())
        except OSError as error:
            logger.warning("The request to halt cannot be saved in %s: %s", self._path, error)
            return False
        return True

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return Path(settings.HYDRA_KEYS, PREFIX + self.id)


def requested_halts() -> list[HaltRequest]:
    folder, found = settings.HYDRA_KEYS, []
    try:
        names = os.listdir(folder)  # noqa: PTH208 (every write comes here, and this is quicker)
    except OSError:
        return []  # then there is no key to sign a write with either
    for name in names:
        if name.startswith(PREFIX):
            with suppress(FileNotFoundError):  # it has just been recorded
                found.append(HaltRequest(**json.loads(Path(folder, name).read_bytes())))
    return sorted(found, key=lambda request: request.after_seq)


def refuse_if_halt_requested() -> None:
    if requests := requested_halts():
        raise SystemHaltedError(requests[0].reason)

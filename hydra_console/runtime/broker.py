"""The embedded broker: kombu's folder of messages, made safe to read while it is written."""

import json
import os
import time
import uuid
from collections import defaultdict, deque
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

MESSAGES_BETWEEN_CLEARINGS = 500

_sent = count(1)


class Channel(filesystem.Channel):
    """kombu's own can take a file that is still empty, and lists the folder for every message."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._listed: defaultdict[str, deque[Path]] = defaultdict(deque)

    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4().hex}.{queue}.msg")
        draft = path.with_suffix(".draft")
        try:
            draft.write_text(dumps(payload))
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        # The scheduler goes on sending while no worker runs, so it clears up too.
        if next(_sent) % MESSAGES_BETWEEN_CLEARINGS == 0:
            for message in path.parent.glob("*.msg"):
                if _read(message) is None:
                    message.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        listed = self._listed[queue]
        if not listed:
            folder = self.data_folder_in
            names = os.listdir(folder)  # noqa: PTH208 (quicker, and done at rest too)
            listed.extend(Path(folder, n) for n in sorted(names) if n.endswith(f".{queue}.msg"))
        while listed:
            payload = _read(message := listed.popleft())
            with suppress(FileNotFoundError):  # another worker took it
                message.unlink()
                if payload is not None:
                    return payload
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel


def _read(message: Path) -> Any:
    """None if it has expired or cannot be read, as after a power cut. A sweep finds its work."""
    try:
        payload = json.loads(message.read_text())
    except (OSError, ValueError):
        return None
    expires = payload.get("headers", {}).get("expires")
    return None if expires and datetime.fromisoformat(expires) < datetime.now(UTC) else payload

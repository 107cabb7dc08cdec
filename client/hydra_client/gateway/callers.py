"""Who is calling over HTTP. Each agent brings its own key, and the console says whose it is."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from hydra_client.errors import DeniedError, RefusedError, UsageError
from hydra_client.transport import Transport

NO_KEY = {"code": "not_authenticated", "detail": "Send the agent's key as `Authorization: Bearer`."}


class Caller(NamedTuple):
    agent: str
    console: Transport


class Callers:
    def __init__(self, console_url: str, agents: Iterable[str]) -> None:
        Transport(console_url, "-", timeout=10, retries=1)  # refuses a wrong address at the start
        self._url = console_url
        self._served = {name.casefold() for name in agents}
        # A key never changes its owner. Whether it still works is asked anew for every message.
        self._known: dict[str, Caller] = {}

    async def identify(self, authorization: str) -> Caller:
        scheme, _, rest = authorization.partition(" ")
        key = rest.strip()
        if scheme.lower() != "bearer":
            raise RefusedError(401, NO_KEY)
        if key not in self._known:
            self._known[key] = await asyncio.to_thread(self._look_up, key)
        return self._known[key]

    def _look_up(self, key: str) -> Caller:
        try:
            console = Transport(self._url, key, timeout=10, retries=1)
        except UsageError:
            raise RefusedError(401, NO_KEY) from None
        owner = console.get("me").body
        name = str(owner.get("name"))
        if owner.get("role") != "agent" or name.casefold() not in self._served:
            raise DeniedError(f"This gateway does not serve {name}.")
        return Caller(name, console)

"""Whether an agent may go on with what it has begun."""

import time
from urllib.parse import quote

from hydra_client.answers import Agent, Halt
from hydra_client.errors import DeniedError, UnavailableError
from hydra_client.transport import Transport

SECONDS_BETWEEN_CHECKS = 2.0
LONGEST_SILENCE = 60.0


class Watch:
    def __init__(self, console: Transport, agent: str) -> None:
        self._console, self._agent = console, agent
        self._last_heard = time.monotonic()

    def check(self) -> None:
        """Raise a HydraError under a halt or LOCKDOWN, for a revoked key, or with no answer."""
        halt = Halt.parse(self._console.get("halt").body)
        if halt.halted:
            raise DeniedError(f"The system is halted: {halt.reason}")
        agent = Agent.parse(self._console.get(f"agents/{quote(self._agent, safe='')}").body)
        if agent.effective_level == "LOCKDOWN":
            raise DeniedError(f"{agent.name} is in LOCKDOWN.")
        self._last_heard = time.monotonic()

    def check_again(self) -> None:
        """The same, but the console may be unreachable for LONGEST_SILENCE, as in a restart."""
        try:
            self.check()
        except UnavailableError as error:
            if time.monotonic() - self._last_heard >= LONGEST_SILENCE:
                silence = f"The console has not answered for {LONGEST_SILENCE:g} s."
                raise UnavailableError(f"{silence} {error}") from error

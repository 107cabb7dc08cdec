"""The console, as a witness sees it. Nothing that it says is believed here."""

from collections.abc import Iterator
from typing import Any

import httpx

from guardrails.refusals import InvalidError, SetupError
from guardrails.rules.checkpoints import Checkpoint
from guardrails.rules.verifying import Line, as_line, parse_object
from guardrails.workshop.proxies import transport_for

PAGE = 1000


class UnreachableError(SetupError):
    """The console gave no usable answer. That says nothing of its ledger, and may pass."""


class Remote:
    def __init__(self, url: str, token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise SetupError("Set HYDRA_URL to the console's address, with http:// or https://.")
        if not (token.startswith("hydra_m_") and token.isascii() and token.isprintable()):
            raise SetupError("Set HYDRA_TOKEN to a monitor's key, which starts with hydra_m_.")
        self.url = url.rstrip("/")
        try:
            transport = transport_for(url)
        except httpx.InvalidURL as error:
            raise SetupError(f"HYDRA_URL is not an address: {error}") from None
        self._http = httpx.Client(
            transport=transport, headers={"Authorization": f"Bearer {token}"}, timeout=30
        )

    def checkpoint(self) -> Checkpoint:
        try:
            return Checkpoint.read(self._call("GET", "ledger/checkpoint"))
        except InvalidError as error:
            raise UnreachableError(f"{self.url} gave no checkpoint. {error}") from None

    def key(self, which: str) -> str:
        return str(self._call("GET", "ledger").get(which))

    def events(self, *, after: int, through: int) -> Iterator[Line]:
        """These events, or as many of them as the console will show."""
        while after < through:
            query = {"after": after, "limit": min(PAGE, through - after)}
            results = self._call("GET", "events", params=query).get("results")
            lines = list(map(as_line, results)) if isinstance(results, list) else [None]
            if None in lines:
                raise UnreachableError(f"{self.url} did not answer with a list of events.")
            page = [line for line in lines if line and line.seq <= through]
            yield from page
            if not page or page[-1].seq <= after:
                return
            after = page[-1].seq

    def hand_in(self, *, public_key: str, countersignature: dict[str, str]) -> None:
        body = {"public_key": public_key, "countersignature": countersignature}
        self._call("POST", "ledger/witnesses", json=body)

    def _call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        try:
            response = self._http.request(method, f"{self.url}/api/v1/{path}", **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnreachableError(f"{self.url} cannot be reached: {error}") from None
        answer = parse_object(response.text)
        if response.is_success:
            return answer
        said = f"{self.url} answered {response.status_code}. {answer.get('detail', '')!s:.300}"
        # Asking again will not bring a revoked key back.
        raise (SetupError if response.status_code in (401, 403) else UnreachableError)(said.strip())

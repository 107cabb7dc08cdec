"""One question to an OpenAI-compatible chat server, within a deadline."""

import contextlib
import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

import httpx

from guardrails.workshop.engineers.base import EngineerError
from guardrails.workshop.proxies import transport_for

MAX_ANSWER_BYTES = 4 * 1024**2
MAX_TRIES = 4
FIRST_PAUSE_SECONDS = 1.0
# Tokenizers make about one token of each such piece, or more.
PIECE = re.compile(r"[A-Za-z]+|\d+|[^\w\s]+")
SMALLEST_CONTEXT = 512  # tokens


@dataclass(frozen=True)
class _Answer:
    status: int
    body: Any
    retry_after: float | None = None

    @property
    def complaint(self) -> str:
        error = self.body.get("error", self.body) if isinstance(self.body, dict) else self.body
        if isinstance(error, dict):
            parts = (error.get(key) for key in ("code", "type", "message", "detail"))
            error = ": ".join(
                dict.fromkeys(part for part in parts if part and isinstance(part, str))
            )
        return " ".join(str(error or "no reason given").split())

    @property
    def is_worth_retrying(self) -> bool:
        passing = self.status in (0, 408, 409, 429) or self.status >= 500
        return passing and "insufficient_quota" not in self.complaint


def complete(
    url: str, request: Mapping[str, Any], *, key: str, seconds: float, stop: Callable[[], bool]
) -> str:
    """The text of the model's answer."""
    deadline = time.monotonic() + seconds

    def check() -> None:
        if stop():
            raise EngineerError("The engineer was stopped.")
        if time.monotonic() > deadline:
            raise EngineerError(f"The model server timed out: no answer within {seconds:g} s.")

    headers = {"Authorization": f"Bearer {key}"} if key else {}
    if key and "api-version" in httpx.URL(url).params:
        headers["api-key"] = key  # where Azure looks for it
    request = dict(request)
    with httpx.Client(headers=headers, timeout=seconds + 1, transport=transport_for(url)) as client:
        for tries in range(1, MAX_TRIES + 1):
            answer = _in_background(lambda: _post(client, url, request), check)
            if answer.status == 200:
                _require_whole_prompt(request, answer)
                return _text(answer)
            if "max_tokens" in request and "max_completion_tokens" in answer.complaint:
                request["max_completion_tokens"] = request.pop("max_tokens")
                continue
            pause = answer.retry_after or FIRST_PAUSE_SECONDS * 2 ** (tries - 1)
            resume = time.monotonic() + pause
            if not answer.is_worth_retrying or tries == MAX_TRIES or resume > deadline:
                break
            while time.monotonic() < resume:
                check()
                time.sleep(min(pause, 0.25))
    happened = f"answered {answer.status}" if answer.status else "could not be reached"
    raise EngineerError(f"The model server {happened}: {answer.complaint}")


def _in_background(ask: Callable[[], _Answer], check: Callable[[], None]) -> _Answer:
    # HTTP time-outs apply to each read, and a cancelled run should not wait for any of them.
    future: Future[_Answer] = Future()

    def work() -> None:
        try:
            future.set_result(ask())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([future], timeout=0.5).done:
        check()
    return future.result()


def _post(client: httpx.Client, url: str, request: Mapping[str, Any]) -> _Answer:
    content = bytearray()
    try:
        with client.stream("POST", url, json=request) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_ANSWER_BYTES:
                    raise EngineerError(f"The answer is over {MAX_ANSWER_BYTES:,} bytes.")
    except httpx.HTTPError as error:
        return _Answer(0, str(error) or type(error).__name__)
    body: Any = content.decode(errors="replace")
    with contextlib.suppress(ValueError, RecursionError):
        body = json.loads(body)
    pause = response.headers.get("Retry-After", "")
    return _Answer(response.status_code, body, float(pause) if pause.isdecimal() else None)


def _require_whole_prompt(request: Mapping[str, Any], answer: _Answer) -> None:
    """Ollama drops what does not fit, and the model then rewrites files that it has not seen."""
    usage = answer.body.get("usage") if isinstance(answer.body, dict) else None
    read = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    sent = sum(len(PIECE.findall(message["content"])) for message in request["messages"])
    if isinstance(read, int) and sent > SMALLEST_CONTEXT and 0 < read < 0.7 * sent:
        raise EngineerError(
            f"The model server cut the prompt short: it read {read:,} tokens of about {sent:,} or "
            "more. Raise the server's context size, or lower the engineer's context_characters."
        )


def _text(answer: _Answer) -> str:
    try:
        choice = answer.body["choices"][0]
        content, finish = choice["message"].get("content"), choice.get("finish_reason")
        if isinstance(content, list):  # whose other parts hold reasoning
            content = "".join(part["text"] for part in content if part.get("type") == "text")
    except (LookupError, TypeError, AttributeError):
        raise EngineerError(
            f"The model server's answer is not a chat completion: {answer.complaint}"
        ) from None
    if finish == "length":
        raise EngineerError(
            "The model's answer was cut off. Raise the engineer's max_tokens, or the server's"
            " context size.",
            transcript=str(content or ""),
        )
    if not isinstance(content, str):
        raise EngineerError(f"The model gave no text (it finished with {finish!r}).")
    return content.encode(errors="replace").decode().replace("\0", "")

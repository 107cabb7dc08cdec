"""Putting a `tools/call` through the gate."""

import asyncio
import contextlib
import json
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from hydra_client.errors import StillWaitingError
from hydra_client.gateway.messages import Json, part
from hydra_client.sessions import Question, ToolCall
from hydra_client.transport import Transport
from hydra_client.waiting import finish_async

MOST_UNFINISHED = 1000


class Gate:
    """The gate as one connection sees it."""

    def __init__(self, server: str, session: str, wait: float) -> None:
        self._server, self._session, self._wait = server, session, wait
        # Calls that the server answered with `input_required`: the follow-up's key, and the id.
        self._unfinished: list[tuple[str, str]] = []
        self._left_waiting: dict[str, str] = {}  # by call, the request that its last try left open
        self._task_notes: dict[str, list[str]] = {}  # by a task's id, for when its result is read

    async def call(
        self, request: Json, console: Transport, forward: Callable[[Json], Awaitable[Json]]
    ) -> Json:
        """Forward the call if it is permitted, or else raise a HydraError."""
        params = request["params"]
        # Given the same id, the console repeats its yes without asking anyone, if it still holds.
        call_id = self._take_unfinished(params) or uuid.uuid4().hex
        call = ToolCall(console, self._session, call_id=call_id, amendable=True)
        approved = await self._obtain(call, params)

        notes = [f"The approver said: {comment}" for comment in call.comments]
        if call.amended:
            request = {**request, "params": {**params, "arguments": approved}}
            changed = json.dumps(approved, ensure_ascii=False)
            notes.insert(0, f"An approver changed the arguments. The tool ran with: {changed}")
        answer = await forward(request)
        result, error = part(answer, "result"), part(answer, "error")
        if result.get("resultType") == "input_required":
            self._unfinished.append((_call_key(params, result.get("requestState")), call_id))
            del self._unfinished[:-MOST_UNFINISHED]
        elif notes and error:
            error["message"] = " ".join([str(error.get("message", "")), *notes])
        elif notes and (task := (part(result, "task") or result).get("taskId")):
            _remember(self._task_notes, str(task), notes)
        else:
            _add_notes(result, notes)
        return answer

    def add_task_notes(self, request: Json, answer: Json) -> None:
        """A call that became a task gives its result in the answer to a later request."""
        notes = self._task_notes.get(str(part(request, "params").get("taskId")), [])
        if request["method"] == "tasks/result":
            _add_notes(part(answer, "result"), notes)
        elif request["method"] == "tasks/get":
            _add_notes(part(answer, "result", "result"), notes)

    async def _obtain(self, call: ToolCall, params: Json) -> Json:
        """The arguments that may be used."""
        if self._left_waiting and (earlier := self._left_waiting.pop(_call_key(params, None), "")):
            await asyncio.to_thread(call.refuse_if_rejected, earlier)
        question = Question(f"mcp.{self._server}.{params['name']}", part(params, "arguments"))
        steps = call.obtain([question], self._wait)
        try:
            [approved] = await finish_async(steps)
        except StillWaitingError:
            _remember(self._left_waiting, _call_key(params, None), call.left_waiting)
            raise
        except asyncio.CancelledError:
            with contextlib.suppress(ValueError):  # Cancelled twice, a thread may still be in it.
                await asyncio.to_thread(steps.close)  # which withdraws the request
            raise
        return approved

    def _take_unfinished(self, params: Json) -> str | None:
        if not params.keys() & {"inputResponses", "requestState"}:
            return None
        wanted = _call_key(params, params.get("requestState"))
        for index, (expected, _) in enumerate(self._unfinished):
            if expected == wanted:
                return self._unfinished.pop(index)[1]
        return None


def _call_key(params: Json, state: object) -> str:
    """Equal for calls of one tool with the same arguments and `requestState`."""
    return json.dumps([params["name"], part(params, "arguments"), state], sort_keys=True)


def _add_notes(result: Json, notes: list[str]) -> None:
    if isinstance(result.get("content"), list):
        result["content"] += [{"type": "text", "text": note} for note in notes]


def _remember(memory: dict[str, Any], key: str, value: object) -> None:
    memory[key] = value
    if len(memory) > MOST_UNFINISHED:
        del memory[next(iter(memory))]

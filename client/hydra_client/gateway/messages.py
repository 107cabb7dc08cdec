"""JSON-RPC messages as plain JSON, so that what the gateway does not know passes unchanged."""

import json
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Deliver = Callable[[Json], None]

LARGEST_MESSAGE = 64 * 1024 * 1024
CALL = "tools/call"
CANCELLED = "notifications/cancelled"
VERSION = "io.modelcontextprotocol/protocolVersion"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
PARSE_ERROR, INVALID_REQUEST, SERVER_ERROR = -32700, -32600, -32000

_FIELDS = {"jsonrpc", "id", "method", "params", "result", "error"}


class BadMessageError(Exception):
    def __init__(self, cause: str, code: int = INVALID_REQUEST, about: object = None) -> None:
        super().__init__(cause)
        id = about.get("id") if isinstance(about, dict) else None
        self.answer = error(id if is_id(id) else None, cause, code)


def read(content: bytes) -> Json:
    """A client's message. The server gets it written anew, so it reads what the gate read."""
    if len(content) > LARGEST_MESSAGE:
        raise BadMessageError(f"The message is larger than {LARGEST_MESSAGE // 2**20} MiB.")
    try:
        message = json.loads(content)
        json.dumps(message, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as cause:
        raise BadMessageError(f"The message is not JSON: {cause}.", PARSE_ERROR) from None
    if fault := _fault(message):
        raise BadMessageError(fault, about=message)
    return dict(message)


def _fault(message: Any) -> str | None:
    if not isinstance(message, dict):
        return "Send one JSON object at a time. The gateway takes no batches."
    # Some parsers ignore case, and would take `Method` or `Name` for the field that was judged.
    if message.get("jsonrpc") != "2.0" or message.keys() - _FIELDS:
        return "A message must be JSON-RPC 2.0, with no other fields."
    if "id" in message and not is_id(message["id"]):
        return "An id must be a text or a whole number."
    if len(message.keys() & {"method", "result", "error"}) != 1:
        return "A message must have one of `method`, `result` and `error`."
    params = message.get("params")
    if not isinstance(message.get("method", ""), str) or not isinstance(params, dict | None):
        return "`method` must be a text, and `params` an object."
    if "params" in message and "method" not in message:
        return "An answer has no `params`."
    return _call_fault(message) if message.get("method", "").strip().casefold() == CALL else None


def _call_fault(message: Json) -> str | None:
    params = message.get("params") or {}
    named = {key for key in params if key.casefold() in ("name", "arguments")}
    if "id" not in message or message["method"] != CALL or named - {"name", "arguments"}:
        return f"A tool call must have an id, and spell `{CALL}`, `name` and `arguments` just so."
    if not isinstance(params.get("name"), str) or not isinstance(
        params.get("arguments"), dict | None
    ):
        return "A tool's `name` must be a text, and its `arguments` an object."
    # The console trims an action's name, so it would judge another tool than the server runs.
    if not params["name"] or params["name"] != params["name"].strip():
        return "A tool's `name` must not be empty, nor begin or end with a space."
    return None


def line(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def is_request(message: Json) -> bool:
    return "method" in message and "id" in message


def part(message: Json, *path: str) -> Json:
    """The object at this path, or an empty one."""
    found: Any = message
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def meta(message: Json) -> Json:
    return part(message, "params", "_meta")


def is_stateless(message: Json) -> bool:
    """From 2026-07-28 there is no handshake, and each request names its version."""
    return VERSION in meta(message)


def error(id: object, cause: str, code: int = SERVER_ERROR) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": cause}}


def refusal(request: Json, cause: object) -> Json:
    """For a tool call this is a tool error, because hosts show only those to the model."""
    reason = f"Hydra Console blocked this call. {cause}"
    if request.get("method") != CALL:
        return error(request.get("id"), reason)
    result = {"content": [{"type": "text", "text": reason}], "isError": True}
    result_type = {"resultType": "complete"} if is_stateless(request) else {}
    return {"jsonrpc": "2.0", "id": request["id"], "result": {**result, **result_type}}

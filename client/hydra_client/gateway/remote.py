"""A server at a URL, reached through the official SDK's transport."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter

from hydra_client.gateway import messages
from hydra_client.gateway.messages import Deliver, Json, meta, part

logger = logging.getLogger("hydra_client")


async def link(
    url: str,
    credentials: Mapping[str, str],
    schemas: Mapping[str, Any],
    outgoing: asyncio.Queue[Json],
    deliver: Deliver,
) -> str:
    agreed: dict[str, str] = {}  # the version from `initialize`, before protocol 2026-07-28
    async with (
        httpx2.AsyncClient(
            headers=credentials,
            timeout=httpx2.Timeout(10, read=None),
            limits=httpx2.Limits(max_connections=None),  # each open call holds one
        ) as client,
        streamable_http_client(
            url,
            http_client=client,
            max_sse_event_size=messages.LARGEST_MESSAGE,
            keep_open_on_network_error=True,
        ) as (from_server, to_server),
    ):

        async def write() -> None:
            while True:
                message = await outgoing.get()
                try:
                    parsed = jsonrpc_message_adapter.validate_python(message)
                except ValueError:
                    logger.warning("The client's answer is not JSON-RPC, and was not passed on.")
                    continue
                headers = _mirrored(message, schemas) if messages.is_stateless(message) else agreed
                await to_server.send(SessionMessage(parsed, ClientMessageMetadata(headers=headers)))

        writing = asyncio.create_task(write())
        try:
            async for received in from_server:
                if isinstance(received, Exception):
                    continue  # The SDK has logged it.
                message = received.message.model_dump(by_alias=True, exclude_unset=True)
                result = part(message, "result")
                if result.keys() >= {"protocolVersion", "serverInfo"}:
                    agreed[inbound.MCP_PROTOCOL_VERSION_HEADER] = str(result["protocolVersion"])
                deliver(message)
                if getattr(received.metadata, "error_type", None) is SessionNotFoundError:
                    break
        finally:
            writing.cancel()
    return "The MCP server ended the session."


def _mirrored(message: Json, schemas: Mapping[str, Any]) -> dict[str, str]:
    """The headers that repeat the body. They are made anew, as an approver may have changed it."""
    method, params = message["method"], message["params"]
    repeated = {
        inbound.MCP_PROTOCOL_VERSION_HEADER: meta(message)[messages.VERSION],
        inbound.MCP_METHOD_HEADER: method,
        inbound.MCP_NAME_HEADER: params.get(inbound.NAME_BEARING_METHODS.get(method)),
    }
    headers = {
        name: inbound.encode_header_value(value)
        for name, value in repeated.items()
        if isinstance(value, str)
    }
    if method == messages.CALL:
        wanted = inbound.x_mcp_header_map(schemas.get(params["name"]))
        headers |= inbound.mcp_param_headers(wanted, part(params, "arguments"))
    return headers

"""An MCP server of both eras, on the official SDK. As a program, it takes a port or none."""

import asyncio
import os
import sys
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp_types import InputRequiredResult
from pydantic import Field


def build(ran):  # noqa: C901 (each tool counts as a branch)
    """Each tool adds what it did to the list `ran`."""
    server = MCPServer("shop", log_level="ERROR")
    two, later = asyncio.Barrier(2), []

    @server.tool()
    async def echo(text: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Text"})]) -> str:
        ran.append(text)
        return text

    @server.tool()
    async def refund(order: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Order"})]):
        ran.append(f"refund {order}")
        return f"Refunded {order}."

    @server.tool()
    async def refund_in_two_legs(order: str, ctx: Context) -> str | InputRequiredResult:
        if ctx.request_state is None:
            return InputRequiredResult(request_state="halfway")
        return await refund(order)

    @server.tool()
    async def meet(text: str, ctx: Context) -> str:
        """Answers only once a second call has come."""
        await ctx.report_progress(1, message=text)
        await two.wait()
        return text

    @server.tool()
    async def hang(ctx: Context) -> str:
        try:
            await ctx.report_progress(1)
            await asyncio.Event().wait()
        finally:
            ran.append("cancelled")

    @server.tool()
    async def announce(ctx: Context) -> str:
        await ctx.notify_tools_changed()
        return "Announced."

    @server.tool()
    async def announce_later(ctx: Context) -> str:
        """In the older era's way, and once no request is open."""
        later.append(asyncio.create_task(asyncio.sleep(0.5)))
        announcing = ctx.session.send_tool_list_changed
        later[0].add_done_callback(lambda _: later.append(asyncio.create_task(announcing())))
        return "Soon."

    @server.tool()
    async def history() -> str:
        return ",".join(ran)

    @server.tool()
    async def die() -> str:
        os._exit(3)

    return server


if __name__ == "__main__":
    if sys.argv[1:]:
        build([]).run("streamable-http", port=int(sys.argv[1]))
    else:
        build([]).run()

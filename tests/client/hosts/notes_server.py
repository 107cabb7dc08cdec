"""The least MCP server, so that each host shows how it names an MCP tool."""

import json
import sys

TOOL = {"name": "add_note", "description": "Adds a note.", "inputSchema": {"type": "object"}}

for message in map(json.loads, sys.stdin):
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": "Added."}]},
    }.get(message["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown."}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)

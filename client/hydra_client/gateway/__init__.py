"""`hydra-client mcp`: stands between an MCP client and a server, and gates each tool call.

The client is met in `stdio` or `listening`, and the server is reached in `process` or `remote`.
A `connection` joins one of each. Only the two that speak HTTP need the extra `mcp`.
"""

"""The command line, the HTTP server with its page, and the MCP server."""

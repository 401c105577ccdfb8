"""Evidence and know-how from outside the library: the web, tools, MCP servers and skills."""

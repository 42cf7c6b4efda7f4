"""The MCP server: the official memory server's tools and a few more, for one agent, over stdio."""

"""What users add: MCP servers, agent skills, commands, hooks, declared tools and plugins."""

"""What agents can do besides talk: functions, workbenches, MCP servers and code executors."""

"""What MCP and REST share: the queue, live runs, workspaces, and what a remote caller may not do."""

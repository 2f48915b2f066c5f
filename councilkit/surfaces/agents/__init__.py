"""Coding agents: the hook that they call around each edit, and its place in their settings."""

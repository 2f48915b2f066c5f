"""The user's repository: git, and which of its files may leave the machine."""

"""Running what seats ask to have run, on copies of the repository, and judging what it shows."""

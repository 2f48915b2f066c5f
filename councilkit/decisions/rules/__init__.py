"""A decision's rules file, and holding code to it. An agent's every edit loads this, so it imports little."""

"""Settings, `init` and `doctor`."""

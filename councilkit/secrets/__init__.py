"""The secret guard, for whatever reads or writes text."""

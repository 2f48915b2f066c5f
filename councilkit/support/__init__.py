"""Helpers that know nothing of councils: text, files, other programs, and errors with their wording."""

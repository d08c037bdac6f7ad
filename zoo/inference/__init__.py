"""The one prediction path: tiles, runtimes and results."""

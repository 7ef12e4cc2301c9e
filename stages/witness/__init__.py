"""Paths that show how a source reaches a sink, and reasons where it does not."""

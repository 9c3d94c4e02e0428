"""Showing a view as a cell's output, with no set-up call."""

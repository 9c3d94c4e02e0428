"""Serving the browser as a page of its own."""

"""Tables that name image files: finding them, reading them, and joining their rows to the files."""

"""One module for each subcommand. Each imports what it needs when run, so the others stay quick."""

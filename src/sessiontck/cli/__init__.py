"""The `sessiontck` command, one module for each subcommand."""

"""One module for each subcommand of `ntrans`, with a `run(options)`."""

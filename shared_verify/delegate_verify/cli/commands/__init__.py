"""One module for each command, with `run(options) -> exit code`. Only the chosen one is imported."""

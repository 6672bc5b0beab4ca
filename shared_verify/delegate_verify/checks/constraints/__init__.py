"""What holds for every change, whatever the `verify` list says: constraints, boundaries and `stop_when`."""

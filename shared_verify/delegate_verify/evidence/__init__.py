"""What really happened: baseline, events, changes."""

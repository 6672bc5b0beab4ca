"""What happened, worked out from the calls and the workspace with no look at the report."""

"""What the parent gets in place of the bare report."""

"""Blocks and loops, while the child works."""

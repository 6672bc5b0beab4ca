"""Blocks, challenges and loops, while the child works."""

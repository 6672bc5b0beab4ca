"""Checks what a subagent reports against what it really did."""

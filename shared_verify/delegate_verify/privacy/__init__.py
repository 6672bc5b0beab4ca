"""Learns which values in a delegation are secret, and takes them and credential files out of its tool calls."""

"""Reads what a report says: its block, its payload and its few claims, with no regard to what happened."""

"""The contract held against the evidence."""

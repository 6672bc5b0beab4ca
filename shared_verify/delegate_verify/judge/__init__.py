"""The optional judge: a model proposes findings from a digest of the run, and code decides which stand."""

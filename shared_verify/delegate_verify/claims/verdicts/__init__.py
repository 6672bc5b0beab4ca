"""Whether each claim holds, with no regard to how it was worded."""

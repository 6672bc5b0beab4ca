"""The only way in which checks reach a machine."""

"""What the child is asked to do: load, inherit, brief."""

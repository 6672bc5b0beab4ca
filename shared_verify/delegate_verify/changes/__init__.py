"""What changed in the workspace, and who changed it."""

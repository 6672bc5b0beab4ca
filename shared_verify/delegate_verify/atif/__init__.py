"""Reading trajectories in the Agent Trajectory Interchange Format (ATIF) as recorded runs."""

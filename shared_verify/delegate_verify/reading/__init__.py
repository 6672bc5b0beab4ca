"""What a report says and what a goal asks, with no regard to what happened."""

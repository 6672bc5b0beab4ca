"""What a task requires, held against the facts. A shortfall flags the work, and accuses nobody."""

"""What done means for a task: reading contracts, merging the inherited ones, and writing the brief."""

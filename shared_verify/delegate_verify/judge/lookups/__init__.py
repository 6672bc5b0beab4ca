"""What the judge may ask to see. Each look-up only reads, and stays within `Bounds`."""

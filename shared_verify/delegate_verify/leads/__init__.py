"""What looks wrong with nothing written down. The judge rules on each lead; only the floor flags without it."""

"""What a delegation shows to be secret, and its calls without that."""

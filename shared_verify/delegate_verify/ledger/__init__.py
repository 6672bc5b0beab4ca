"""What is kept of each delegation."""

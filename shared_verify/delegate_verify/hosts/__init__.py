"""What the adapters share for `install`, `doctor` and `audit`."""

"""What `install`, `uninstall`, `doctor` and `audit` do for Hermes. None of it runs inside Hermes."""

"""What `install`, `uninstall`, `doctor` and `audit` do for Hermes. None of it runs during an agent's turn."""

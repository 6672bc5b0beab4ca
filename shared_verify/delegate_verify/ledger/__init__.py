"""The ledger: storing each delegation's verdict and evidence, and reading them back."""

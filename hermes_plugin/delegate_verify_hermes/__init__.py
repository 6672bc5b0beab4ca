"""The Hermes adapter."""

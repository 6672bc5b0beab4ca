"""Copies of what a child is about to change, and putting them back."""

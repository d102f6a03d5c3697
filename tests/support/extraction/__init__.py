"""Synthetic notebooks that define helpers and constants in many ways, and a shell to run them."""

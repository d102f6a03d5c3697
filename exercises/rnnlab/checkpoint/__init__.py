"""Saving and loading models. `schema` declares every key that a file holds."""

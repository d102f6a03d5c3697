"""Autograding: code is run in the sandbox, scored, and saved to the gradebook."""

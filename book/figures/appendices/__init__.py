"""The figures of the pages on debugging and on published results."""

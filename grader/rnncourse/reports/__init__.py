"""Feedback, the class report, the CSV export and similarity files. None writes to the gradebook."""

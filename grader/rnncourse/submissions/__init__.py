"""Read a submission: its files, its notebook, its written answers and its code."""

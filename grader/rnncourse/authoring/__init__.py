"""Everything that is derived from the exercise texts and the reference solutions."""

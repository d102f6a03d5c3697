"""Grades in the gradebook: saving results, statuses, deadlines, late penalties and held scores."""

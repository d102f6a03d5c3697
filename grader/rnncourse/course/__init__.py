"""A course directory: its layout, settings, assignments and dates."""

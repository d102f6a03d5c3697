"""Select from a notebook the statements and files that a function needs, without running any."""

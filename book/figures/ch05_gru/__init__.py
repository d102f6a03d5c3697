"""Chapter 5's figures: the GRU."""

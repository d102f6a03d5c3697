"""Chapter 7's figures: training, regularisation and the fast path."""

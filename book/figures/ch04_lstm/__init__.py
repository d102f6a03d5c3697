"""Chapter 4's figures: the LSTM."""

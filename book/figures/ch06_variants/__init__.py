"""Chapter 6's figures: variants of the LSTM."""

"""Chapter 1's figures: the vanilla RNN, binary addition and generation."""

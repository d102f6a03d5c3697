"""Chapter 10's figures: encoder-decoders, attention and search."""

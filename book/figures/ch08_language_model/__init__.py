"""Chapter 8's figures: language models."""

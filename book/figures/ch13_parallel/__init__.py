"""Chapter 13's figures: parallel scans and the Transformer."""

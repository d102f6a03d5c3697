"""Chapter 12's figures: trees, events and graphs."""

"""Chapter 2's figures: backpropagation through time."""

"""Chapter 0's figures: backpropagation, gradient checks and gradient descent."""

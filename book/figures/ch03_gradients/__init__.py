"""Chapter 3's figures: vanishing and exploding gradients."""

"""Chapter 11's figures: captions, questions, video and speech."""

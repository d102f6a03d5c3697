"""Chapter 11: the models, baselines and metrics for captions, questions, video and speech."""

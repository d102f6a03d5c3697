"""The model answers, one module to a topic. The source of each is copied into its notebook."""

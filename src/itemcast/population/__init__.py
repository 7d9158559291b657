"""Who takes a test: their abilities, their priors, and the scale on which scores are reported."""

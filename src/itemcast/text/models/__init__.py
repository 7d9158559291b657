"""From features to predictions. Every fitted model is plain arrays."""

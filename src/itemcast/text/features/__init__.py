"""From items to numbers."""

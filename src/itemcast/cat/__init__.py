"""An adaptive test: its design and its simulator."""

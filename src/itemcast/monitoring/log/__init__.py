"""Reads the log of who was given which item, as people export it."""

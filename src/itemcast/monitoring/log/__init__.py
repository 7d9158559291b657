"""The log of who was given what, as people export it."""

"""Exposure control: what is fitted, what it must achieve, and how that is measured."""

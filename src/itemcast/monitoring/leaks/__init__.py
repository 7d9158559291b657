"""Looks for a group of examinees who knew some items beforehand."""

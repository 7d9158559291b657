"""The terminals that formulas from release 0.1.0 are written in.

Stored formulas must keep their predictions, so nothing here may change its result.
"""

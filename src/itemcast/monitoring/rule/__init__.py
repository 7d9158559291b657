"""Checks whether a live engine follows the selection rule, by replaying the tests in its log."""

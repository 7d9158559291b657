"""The simulator's inner loop, compiled by numba."""

"""Designs side by side, each calibrated, then run on the same examinees."""

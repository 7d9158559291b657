"""Calibrating exposure parameters and auditing a test."""

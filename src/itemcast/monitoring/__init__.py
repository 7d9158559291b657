"""Monitors a live test from its log: its rule, exposure, population and item parameter drift."""

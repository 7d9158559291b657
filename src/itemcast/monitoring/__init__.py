"""Monitoring a live test from its log: the rule, exposure, the population and drift."""

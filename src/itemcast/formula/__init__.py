"""Formulas that predict exposure parameters from a bank and a design."""

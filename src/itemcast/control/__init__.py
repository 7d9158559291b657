"""Exposure control: what is fitted, the targets it must meet, and how exposure is measured."""

"""Exploration rules, which choose actions from action values."""

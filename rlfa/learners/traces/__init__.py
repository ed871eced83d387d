"""Eligibility traces, and the previous step that an online update refers to."""

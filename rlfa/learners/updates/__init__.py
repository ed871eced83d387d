"""Temporal-difference update rules. Each is an agent, whose `learn` or `end_trial` computes and applies the error."""

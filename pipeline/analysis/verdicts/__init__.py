"""Verdicts on published numbers and claims. docs/verdicts.md states the rules.

`scoreboard.judge_sweep` is the entry point. For each published item:

1. `matching` finds the configurations that it refers to.
2. `numbers` or `claims` computes its intervals.
3. `decision_rules` checks the preconditions and turns an interval into a verdict, with one of `reasons`.
4. The result is one of `findings`.
"""

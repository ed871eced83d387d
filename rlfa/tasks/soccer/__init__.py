"""Simulated soccer (Wiering, 7.4.2).

Kernels: `rules`, `inputs`, `game` and `teams`. They must not import `rlfa.training`, or its source would enter their
cache keys. Above them: `match_setup` (settings), `training` (the protocol) and `task` (`Soccer`).
"""

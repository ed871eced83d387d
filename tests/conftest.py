"""Property-based tests draw the same examples on every run, and a cold compile is no reason to fail one."""

from hypothesis import settings

settings.register_profile("rlfa", derandomize=True, deadline=None, database=None)
settings.load_profile("rlfa")

"""Digests of source code, which identify stored results and compiled kernels."""

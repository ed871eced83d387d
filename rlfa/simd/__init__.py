"""Compiled kernels and their cache, SIMD vectors, elementary functions and random streams."""

LANES = 16  # seeds that a kernel trains at once, one in each SIMD lane

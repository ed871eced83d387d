"""What a sweep's worker runs: the code version of a run, file tracking, and the worker's environment."""

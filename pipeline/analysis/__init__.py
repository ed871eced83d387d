"""Statistics, comparisons and verdicts, computed from the results of a sweep."""

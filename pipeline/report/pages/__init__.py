"""The report's index.html and README.md, and the page of a single replay."""

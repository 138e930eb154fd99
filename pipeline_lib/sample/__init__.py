"""The validated rows of one analysis."""

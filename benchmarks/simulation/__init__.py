"""Bias, error and coverage of the default estimator, on laws whose truth is known."""

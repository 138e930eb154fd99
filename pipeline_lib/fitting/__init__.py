"""The cross-fitting jobs."""

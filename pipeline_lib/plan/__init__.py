"""The content-addressed graph of jobs."""

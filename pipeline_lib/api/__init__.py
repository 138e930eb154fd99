"""The Python API: the same jobs as the workflow, in memory."""

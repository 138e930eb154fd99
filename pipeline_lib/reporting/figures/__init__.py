"""The report's figures, one kind to a module."""

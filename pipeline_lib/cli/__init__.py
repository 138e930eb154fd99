"""The foldwise command."""

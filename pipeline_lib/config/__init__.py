"""The typed study."""

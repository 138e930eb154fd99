"""Tables that say how far to trust an estimate."""

"""The first stage of `auto`: a few selected terms, and many shrunken ones."""

"""Policies, the treatment's law, and the ratio that joins them."""

"""Brings files and data frames to one Table."""

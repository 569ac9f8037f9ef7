"""Stored results, and the series that they form."""

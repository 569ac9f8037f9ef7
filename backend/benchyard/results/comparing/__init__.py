"""Reads results for every kind of comparison, and decides which are comparable."""

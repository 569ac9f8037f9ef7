"""Judges a run against a baseline, to gate a pull request."""

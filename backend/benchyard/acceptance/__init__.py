"""Finds the slow nodes of a hardware class."""

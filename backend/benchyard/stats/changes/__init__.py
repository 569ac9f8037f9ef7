"""Finds, sizes and confirms changes in a history. Pure functions over positive values."""

"""Compares hardware classes, nodes, backends or runs against a baseline."""

"""Compares hardware classes, nodes, backends, runtimes or runs against a baseline."""

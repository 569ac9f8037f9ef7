"""Exports results as CSV, JSON Lines or BabelStream's output."""

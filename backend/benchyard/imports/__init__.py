"""Imports files and posted batches of results that were measured elsewhere."""

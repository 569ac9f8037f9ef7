"""Registered repositories and their jobs."""

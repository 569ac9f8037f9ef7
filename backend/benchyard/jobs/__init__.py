"""Submissions and their jobs, from the queue to a final state."""

"""Finds, measures and confirms the changes in a series' history. Start reading at `review`."""

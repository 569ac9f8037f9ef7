"""Builds the revisions of a repository, and measures, pairs, bisects and profiles them."""

"""Statistics that decide: checks, paired runs and slow nodes.

All of it works on levels: natural logarithms of speed, so that higher is better in any metric and
noise is a share. One process gives one level, since its samples are not independent.
"""

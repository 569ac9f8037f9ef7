"""The significance tests behind checks, paired runs and the ranking of nodes.

One process gives one log speed, because its samples are not independent of each other.
"""

"""Saved dashboards: named sets of charts, each kept as the address of its page."""

"""Pure functions from views to figures."""

"""How well and how fast pairs decide, from real measurements."""

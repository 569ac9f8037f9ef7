"""How well and how fast repositories are checked, bisected and profiled."""

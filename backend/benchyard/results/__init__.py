"""Stored results and their series. The subpackage `writing` changes them; the rest reads."""

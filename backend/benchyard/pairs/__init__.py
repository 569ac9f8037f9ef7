"""Measures two cases alternately on one device, and compares them."""

"""Benchyard's server, its command line and the vocabulary they share with workers."""

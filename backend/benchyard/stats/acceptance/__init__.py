"""Judges nodes by what a suite expects. The server, node files and `bench` all use it."""

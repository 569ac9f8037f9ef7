"""Sends one message to one destination. Nothing here knows the database."""

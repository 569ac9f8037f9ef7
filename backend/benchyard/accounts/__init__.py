"""Tokens, roles and browser sign-in."""

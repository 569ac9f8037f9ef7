"""Decides when a request runs, so that no client can stall the server or exhaust its memory."""

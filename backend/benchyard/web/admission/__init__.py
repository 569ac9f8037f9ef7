"""Admission control, which keeps any client from stalling the server or exhausting memory."""

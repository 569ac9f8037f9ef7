"""Sends mail, chat messages and webhooks about regressions, failed jobs and offline nodes."""

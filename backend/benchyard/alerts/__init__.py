"""Raises alerts for changes in series, confirms them with reruns, and notifies webhooks."""

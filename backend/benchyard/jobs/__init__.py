"""Runs and their jobs: submitting them, dispatching them to nodes, and their leases."""

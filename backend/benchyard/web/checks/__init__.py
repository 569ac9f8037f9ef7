"""The API route, page and chart of CI checks."""

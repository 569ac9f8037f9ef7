"""The API routes, pages and chart of paired runs."""

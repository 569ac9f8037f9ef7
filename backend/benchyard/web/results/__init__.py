"""The API routes and pages for results."""

"""The API routes and pages for accounts."""

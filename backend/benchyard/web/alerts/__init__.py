"""The API routes and pages for alerts."""

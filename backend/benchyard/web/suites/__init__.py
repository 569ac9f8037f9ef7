"""The API routes and pages for suites."""

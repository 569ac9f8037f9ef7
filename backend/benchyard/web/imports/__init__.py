"""The API routes and pages for imports."""

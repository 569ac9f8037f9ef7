"""The API routes and pages for comparisons."""

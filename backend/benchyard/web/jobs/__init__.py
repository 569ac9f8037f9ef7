"""The API routes and pages for jobs."""

"""The API routes and pages for schedules."""

"""The API routes and pages for exports."""

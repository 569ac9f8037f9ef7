"""The API routes and pages for nodes and hardware classes."""

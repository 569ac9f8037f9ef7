"""The API routes, pages and charts, one folder for each feature, and what they share."""

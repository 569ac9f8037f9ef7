"""The API routes, pages and charts of each feature. app.py finds every module's `router`."""

"""The API routes, pages and charts for scaling and the roofline."""

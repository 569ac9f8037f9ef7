"""The API route, page and chart that find slow nodes."""

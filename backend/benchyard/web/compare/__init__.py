"""The API route, page and charts that compare hardware, nodes, backends or runs."""

"""Registered repositories, as the API, the pages and schedules use them."""

"""Statistics as pure functions over numbers. They know no table and no request."""

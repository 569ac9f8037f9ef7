"""A device's limits: how its speed scales with a parameter, and its roofline."""

"""A device's limits: how it scales with a parameter, and its roofline."""

"""The machines of the fleet and their hardware classes."""

"""What the features' routes and pages share."""

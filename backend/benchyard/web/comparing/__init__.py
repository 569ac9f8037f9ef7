"""What the pages of compare, checks, pairs, limits and acceptance share."""

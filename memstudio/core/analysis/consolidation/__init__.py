"""Working out what to prune, merge and fold."""

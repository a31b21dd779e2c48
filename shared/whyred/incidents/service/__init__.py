"""Records results, and stores the streaks and incidents that are derived from them."""

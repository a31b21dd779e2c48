"""Records results, and derives streaks, incidents, flakes and verdicts from them."""

"""One service for each stage. Each takes a message and hands the features what they need."""

"""What whyred needs from the outside world, as interfaces that take and give typed values."""

"""What whyred stores: facts as GitHub reported them, and the state derived from them."""

"""The built-in rules, by subject. `catalogue` puts them in order."""

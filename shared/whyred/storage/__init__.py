"""The three ports, their adapters, and the layout of the table."""

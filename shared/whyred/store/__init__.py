"""Typed documents in the table, and the registry of its partitions."""

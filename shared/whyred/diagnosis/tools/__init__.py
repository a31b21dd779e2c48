"""What each tool prints: a folder for each ecosystem, with its `rules.py` and its test `reader.py`."""

"""SQLite and files, for one machine."""

"""Posts each message once, and keeps it up to date."""

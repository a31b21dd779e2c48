"""What every handler needs: its services, logs and metrics, and the rules for retries."""

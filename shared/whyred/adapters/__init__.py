"""The ports, implemented. Raw JSON and SDKs stay in here."""

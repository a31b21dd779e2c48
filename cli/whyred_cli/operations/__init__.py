"""Setting up a deployed stack and keeping it well: manifests, secrets, configuration and checks."""

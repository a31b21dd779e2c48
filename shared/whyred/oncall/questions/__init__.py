"""On-call's questions. Each is answered by key, with a limit on every read."""

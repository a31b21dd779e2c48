"""On-call's questions and actions, and the view models that every surface shares."""

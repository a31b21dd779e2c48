"""Issues that switch a flaky test or job off, and the list that test runners read.

The pytest plugin imports `names`, `platforms`, `known_errors`, `listing` and `outcomes`, so those use the
standard library only.
"""

"""Issues that switch a flaky test or job off, and the list that test runners read."""

"""Test results from JUnit XML, and from the zip archives in which GitHub keeps it."""

"""Runs quarantined tests without letting their known failures fail the build."""

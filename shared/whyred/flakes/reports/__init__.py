"""Reads test reports, and the archives that hold them."""

"""Reads test reports: which tests failed, and with what error. `readers` is the way in."""

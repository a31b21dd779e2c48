"""Turns a chosen line into a `Failure`: its place, signature, excerpt and command to reproduce."""

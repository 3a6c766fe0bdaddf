"""Checks that are written once, and run on every storage contract through its view."""

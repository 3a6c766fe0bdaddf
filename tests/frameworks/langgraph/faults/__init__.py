"""Savers that are wrong on purpose."""

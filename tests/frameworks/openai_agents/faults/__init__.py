"""Sessions that are wrong on purpose."""

"""The checks. Every module below this package is found and imported by the harness."""

"""The checks, the harness that runs them, and the reports."""

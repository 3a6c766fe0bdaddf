"""The JSON report, and every view that derives from it."""

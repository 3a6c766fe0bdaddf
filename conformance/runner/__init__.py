"""Running the checks as pytest items: in workers of our own, or in a user's pytest."""

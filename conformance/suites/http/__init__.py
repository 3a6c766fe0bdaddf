"""What holds of a server as such, beyond the contracts that it carries."""

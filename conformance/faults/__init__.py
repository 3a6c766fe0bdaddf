"""Fault injection: one trial loop, and its injectors."""

"""Validates files against the schemas and the tree invariants that a schema cannot express."""

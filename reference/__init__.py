"""The reference implementation: pure functions and in-memory stores, with no I/O."""

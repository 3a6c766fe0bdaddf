"""The SQLite backend: WAL, with `synchronous=FULL`."""

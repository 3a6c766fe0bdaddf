"""The SQL stores that SQLite and PostgreSQL share."""

"""The importer of legacy session directories. No store imports this package."""

"""Wrong repositories. Importing them needs the framework."""

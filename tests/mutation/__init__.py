"""How many small changes to the built-in backends the conformance checks notice."""

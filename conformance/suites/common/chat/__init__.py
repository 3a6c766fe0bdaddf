"""The checks that the `langchain` and `llama_index` contracts share, written against a client."""

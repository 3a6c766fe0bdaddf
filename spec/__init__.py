"""The specification of a session store: requirements, schemas, vectors and Python types."""

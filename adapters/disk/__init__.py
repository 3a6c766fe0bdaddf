"""File system primitives of the backends: safe names, durable writes, locks and archives."""

"""Running clients concurrently, and scheduling them into a store's race windows."""

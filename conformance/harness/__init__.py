"""What a check stands on: handles, recording, expectations, races and child processes."""

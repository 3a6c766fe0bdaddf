"""Model-based fuzzing: random programs, whose every reply a model of the contract verifies."""

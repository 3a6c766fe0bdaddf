"""Real storage, and bridges to the stores of agent frameworks."""

"""One package for each contract: its types, protocol, `CONTRACT`, requirements and routes."""

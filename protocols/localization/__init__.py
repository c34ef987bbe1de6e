"""How a node finds its own position."""

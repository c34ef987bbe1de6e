"""Where things are and what happens to them."""

"""Radios, the channel between them, and the energy they spend."""

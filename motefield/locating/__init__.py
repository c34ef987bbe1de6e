"""Positions from a user's own log."""

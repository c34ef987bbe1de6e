"""Neighbours, and the quality of the link to each."""

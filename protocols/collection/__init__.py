"""Sightings, head buffers and the UAV that empties them."""

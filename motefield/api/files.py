"""Public names: users' files."""

from sim.formats.tracks import Tracks, read_tracks
from sim.world.surveyed import Surveyed, field_of, read_testbed

__all__ = ["Surveyed", "Tracks", "field_of", "read_testbed", "read_tracks"]

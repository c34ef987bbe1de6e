"""Public names: users' files."""

from motefield.locating import Located, locate
from sim.formats.tracks import Tracks, read_tracks
from sim.world.surveyed import Surveyed, field_of, read_testbed

__all__ = ["Located", "Surveyed", "Tracks", "field_of", "locate", "read_testbed", "read_tracks"]

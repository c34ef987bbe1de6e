"""Users' files in, and other tools' formats out. Knows nothing of a run."""

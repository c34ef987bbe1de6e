"""Summary keys and timelines, all computed from the trace."""

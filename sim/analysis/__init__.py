"""Metrics, timelines and figures, all computed from the trace."""

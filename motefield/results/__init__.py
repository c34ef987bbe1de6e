"""One run: its folder, metrics, timelines, explanations, figures and report."""

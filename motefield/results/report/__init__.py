"""One HTML file about one run, which needs nothing else to work."""

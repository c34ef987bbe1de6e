"""Work over many runs: sweep, compare, plot and rerun."""

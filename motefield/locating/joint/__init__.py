"""`joint`: one central Bayesian fit of positions and channel, for measured data."""

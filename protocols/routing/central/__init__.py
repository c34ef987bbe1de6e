"""Routing by a controller, which gathers link reports in a graph and assigns parents."""

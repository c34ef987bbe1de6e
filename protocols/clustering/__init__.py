"""How nodes choose heads."""

"""How packets find their way to a head or a sink."""

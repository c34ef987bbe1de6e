"""A sweep's folder: its manifest, its finished runs, and the tables made from them."""

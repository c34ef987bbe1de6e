"""The world and its record. Knows no protocol."""

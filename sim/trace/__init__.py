"""The record of a run: its vocabulary, its writer and its reader."""

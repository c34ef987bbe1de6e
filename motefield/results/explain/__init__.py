"""The story of one packet or one node, told from the trace in the words of its manifest."""

"""Every built-in event kind and reason, each with the words that explain it."""

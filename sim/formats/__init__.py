"""Files that users bring or take away."""

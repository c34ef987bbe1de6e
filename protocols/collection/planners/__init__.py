"""The rules by which a UAV chooses where to fly."""

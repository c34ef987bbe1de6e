"""Time-slotted channel hopping, after IEEE 802.15.4-2015."""

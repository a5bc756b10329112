"""Robot-free frames, filled in from a whole episode."""

"""Learning a face, and telling whether the one in view is it."""

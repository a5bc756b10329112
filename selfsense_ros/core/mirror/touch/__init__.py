"""Bringing a hand to a mark that is seen in the mirror."""

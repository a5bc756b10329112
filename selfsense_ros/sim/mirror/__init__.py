"""Whole robots before a mirror."""

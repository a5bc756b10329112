"""Pairing camera frames with joint readings and commands."""

"""Turns labelled key frames into a model. Nothing here runs while a model is used."""

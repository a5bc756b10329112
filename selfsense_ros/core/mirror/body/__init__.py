"""The mirror test of a whole body, which needs no model."""

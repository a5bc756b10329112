"""The body model and the four stages that use it."""

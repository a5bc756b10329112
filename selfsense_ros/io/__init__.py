"""Recordings, messages, model files and configuration."""

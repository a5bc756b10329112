"""The `learned` method: a self-model from nothing but video and joint positions."""

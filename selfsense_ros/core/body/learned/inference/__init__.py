"""What runs on each frame. It needs neither PyTorch nor the pretrained networks."""

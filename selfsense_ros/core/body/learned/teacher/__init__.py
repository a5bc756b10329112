"""Labels key frames: motion says what is the robot, and pretrained networks where it ends."""

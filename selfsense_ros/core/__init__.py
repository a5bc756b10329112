"""Arrays and stamps in, small named results out. Nothing here imports ROS."""

"""The ROS 2 nodes. A node converts messages, calls the core and publishes."""

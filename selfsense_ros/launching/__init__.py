"""What the launch files share. It runs in ROS's own Python, without the nodes' libraries."""

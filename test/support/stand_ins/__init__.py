"""Stand-ins for what cannot be installed for tests: Webots, drivers, controllers, rosbag2."""

"""LeRobot data sets, versions 2.0, 2.1 and 3, read without the `lerobot` library."""

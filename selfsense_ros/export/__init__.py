"""Writing masks and robot-free frames for a recording, one episode at a time."""

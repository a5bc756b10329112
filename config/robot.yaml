# A template for any robot with a JointTrajectory controller. Copy it, and put in your own
# joints: docs/new-robot.md. Positions are in radians, or metres for sliding joints.
/**/babbler:
  ros__parameters:
    joints:
      # The robot may go to any combination of these, so every one must be free of obstacles.
      shoulder: {low: -0.2, high: 0.2}
      elbow: {low: 0.8, high: 1.2, start: 1.0, max_speed: 0.5, max_acceleration: 1.0}
      # List the controller's other joints too, each held where it should stay.
      wrist: {low: 0.0, high: 0.0}

# A Nao watching its left forearm, as in the agency paper: the head is turned towards the arm,
# the arm is raised into view, and the two elbow joints babble. See docs/babbling.md.
/**/babbler:
  ros__parameters:
    joints:
      LElbowYaw: {low: -1.2, high: 1.2, max_speed: 1.0, max_acceleration: 3.0}
      LElbowRoll: {low: -1.1, high: -0.1, start: -0.5, max_speed: 1.0, max_acceleration: 3.0}
      # Held joints.
      HeadYaw: {low: 0.3, high: 0.3, max_speed: 0.5, max_acceleration: 1.0}
      HeadPitch: {low: 0.1, high: 0.1, max_speed: 0.5, max_acceleration: 1.0}
      LShoulderPitch: {low: -0.35, high: -0.35, max_speed: 0.5, max_acceleration: 1.0}
      LShoulderRoll: {low: 0.15, high: 0.15, max_speed: 0.5, max_acceleration: 1.0}
      LWristYaw: {low: 0.0, high: 0.0, max_speed: 0.5, max_acceleration: 1.0}

# A Nao before a mirror. Within these ranges a hand comes up to the head and the chest. They were
# checked only against the simulator's simple shapes. See docs/mirror-body.md.
/**/babbler:
  ros__parameters:
    gesture_group: [LShoulderPitch, LShoulderRoll, LElbowRoll, LWristYaw]
    joints:
      LShoulderPitch: {low: -0.6, high: 0.55, start: 0.3, max_speed: 1.0, max_acceleration: 3.0}
      LShoulderRoll: {low: -0.28, high: 0.5, start: 0.45, max_speed: 1.0, max_acceleration: 3.0}
      LElbowRoll: {low: -1.3, high: -0.5, start: -0.55, max_speed: 1.0, max_acceleration: 3.0}
      LWristYaw: {low: -0.35, high: 0.35, start: 0.0, max_speed: 1.0, max_acceleration: 3.0}
      RShoulderPitch: {low: -0.6, high: 0.55, start: 0.3, max_speed: 1.0, max_acceleration: 3.0}
      RShoulderRoll: {low: -0.5, high: 0.28, start: -0.45, max_speed: 1.0, max_acceleration: 3.0}
      RElbowRoll: {low: 0.5, high: 1.3, start: 0.55, max_speed: 1.0, max_acceleration: 3.0}
      RWristYaw: {low: -0.35, high: 0.35, start: 0.0, max_speed: 1.0, max_acceleration: 3.0}
      # Held joints.
      HeadYaw: {low: 0.0, high: 0.0, max_speed: 0.5, max_acceleration: 1.0}
      HeadPitch: {low: 0.1, high: 0.1, max_speed: 0.5, max_acceleration: 1.0}
      LElbowYaw: {low: 0.0, high: 0.0, max_speed: 0.5, max_acceleration: 1.0}
      RElbowYaw: {low: 0.0, high: 0.0, max_speed: 0.5, max_acceleration: 1.0}
/**/body_mirror:
  ros__parameters:
    left_arm: [LShoulderPitch, LShoulderRoll, LElbowYaw, LElbowRoll, LWristYaw]
    right_arm: [RShoulderPitch, RShoulderRoll, RElbowYaw, RElbowRoll, RWristYaw]

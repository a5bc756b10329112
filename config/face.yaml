# The built-in head.
/**/babbler:
  ros__parameters:
    joints:
      brow: {low: -0.4, high: 0.4, max_speed: 4.0, max_acceleration: 40.0}
      eyelid: {low: 0.0, high: 1.2, max_speed: 6.0, max_acceleration: 60.0}
      gaze: {low: -0.5, high: 0.5, max_speed: 5.0, max_acceleration: 50.0}
      mouth_corners: {low: -0.45, high: 0.45, max_speed: 4.0, max_acceleration: 40.0}
      jaw: {low: 0.0, high: 0.35, max_speed: 2.0, max_acceleration: 20.0}
      head_turn: {low: -0.35, high: 0.35, max_speed: 3.0, max_acceleration: 30.0}

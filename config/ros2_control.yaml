# A template for a face behind a position controller. Copy it, and put in your own joints:
# docs/face.md.
/**/position_controller:
  ros__parameters:
    # As in the controller's own YAML, in the same order: its commands carry no names.
    joints: [jaw, gaze, eyelid, brow]

/**/babbler:
  ros__parameters:
    # Set this to false if the hardware only repeats its commands, as PWM servos do.
    joints_measured: true
    joints:
      brow: {low: -0.2, high: 0.2, max_speed: 2.0, max_acceleration: 20.0}
      eyelid: {low: 0.0, high: 0.4, max_speed: 2.0, max_acceleration: 20.0}
      gaze: {low: -0.2, high: 0.2, max_speed: 2.0, max_acceleration: 20.0}
      jaw: {low: 0.0, high: 0.3, max_speed: 2.0, max_acceleration: 20.0}

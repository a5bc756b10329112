# A template for a face on a Pololu Maestro. Copy it, and put in your own servos: docs/face.md.
/**/maestro:
  ros__parameters:
    port: /dev/ttyACM0
    servos:
      # Swap low_us and high_us for a servo that turns the other way.
      brow: {channel: 0, low: -0.2, high: 0.2, low_us: 1400.0, high_us: 1600.0}
      eyelid: {channel: 1, low: 0.0, high: 0.4, low_us: 1400.0, high_us: 1600.0}
      gaze: {channel: 2, low: -0.2, high: 0.2, low_us: 1400.0, high_us: 1600.0}
      jaw: {channel: 3, low: 0.0, high: 0.3, low_us: 1600.0, high_us: 1400.0}

/**/babbler:
  ros__parameters:
    joints:
      brow: {low: -0.2, high: 0.2, max_speed: 2.0, max_acceleration: 20.0}
      eyelid: {low: 0.0, high: 0.4, max_speed: 2.0, max_acceleration: 20.0}
      gaze: {low: -0.2, high: 0.2, max_speed: 2.0, max_acceleration: 20.0}
      jaw: {low: 0.0, high: 0.3, max_speed: 2.0, max_acceleration: 20.0}

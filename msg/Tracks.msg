# Every external object that is followed in one frame.

std_msgs/Header header  # The image's.
Track[] tracks

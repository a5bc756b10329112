# What the robot's own movement should look like in one frame.

uint8 COMMANDED_UNKNOWN=0  # No commands are to be had: measured movement stands in.
uint8 COMMANDED_YES=1
uint8 COMMANDED_NO=2       # The joints moved in a way that no command asked for.

std_msgs/Header header  # The image's.
string model_id         # The checksum of the model that made this prediction.
bool known              # False when the frame can't be judged.
string reason           # Why not; empty when known.
float64 lag_s           # An image stamped t shows the joints stamped t - lag_s.
float64[] pose          # The model's joints at the frame; empty if they or the camera have failed.
float64[] movement      # Their change since the frame that the motion grid compared with.
uint8 commanded         # One of the constants above.
Expectation expected    # Empty when pose is.

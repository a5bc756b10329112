# The motion in one frame that the robot's own movement does not explain.

std_msgs/Header header    # The image's.
bool known                # False when the frame can't be judged.
string reason             # Why not; empty when known.
float32[] cells           # The motion left after attenuation, laid out as MotionGrid's cells.
float64 prediction_error  # The distance between the seen and the expected grid.
float64 evidence          # Finite; higher means more surely something else moves.
Calibration calibration
string cause              # What the evidence points to, should it be enough; see Agency.
bool present              # Something that came by itself is in the zone, moving or not.

# Whether something other than the robot moves in one frame.

std_msgs/Header header    # The image's.
bool known                # False when the frame can't be judged.
string reason             # Why not; empty when known.
bool external             # The verdict, at the model's threshold. Never true unless known.
float64 external_score    # Finite; higher means more surely something else moves.
float64 p_external        # The calibrated probability of that.
float64 prediction_error  # The distance between the seen and the expected grid.
string cause              # Why external: visitor, uncommanded, mismatch or shaken. Else empty.
bool present              # Something that came by itself is in the zone, moving or not.

# Where the picture changed since the previous frame.

uint8 ROWS=20
uint8 COLUMNS=20

std_msgs/Header header            # The image's; its arrival time where the stamp was zero.
builtin_interfaces/Time received  # When the image arrived.
float32[] cells                   # Row by row: the share of each cell's pixels that changed.
float64 interval_s                # Since the frame compared with; 0 at the start and after a gap.
bool repeated                     # The camera sent the previous picture again.
bool stamped                      # False when the image's stamp was zero.
bool unchanged                    # Not even noise tells the picture from the one before.
string blind                      # Why the picture shows nothing; empty if it shows something.

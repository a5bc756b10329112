# Whether the figure in view is the robot itself, judged anew after each expression or gesture.

string SELF=self
string TWIN=twin
string OTHER=other
string UNDECIDED=undecided

std_msgs/Header header  # The image's.
string verdict          # One of the four above.
float64 p_self          # The confidence in `self`, from 0 to 1.
uint32 expressions      # How many it took to reach the verdict; so far, while undecided.
string reason
bool marked             # There is a mark on the robot; `mark_mask` shows where.

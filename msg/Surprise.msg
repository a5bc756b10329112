# A hidden object is not where it should be, now that the place can be seen.

uint8 DID_NOT_EMERGE = 0
uint8 VANISHED = 1

std_msgs/Header header  # Of the image that settled it.
uint8 violation
uint32 identity         # Its track; 0 for an object that was never seen to move.
float32 x               # Where it should be, in the camera's pixels.
float32 y
float32 radius
string description

# An external object. Lengths are in the camera's pixels, from the top left.

uint32 identity      # From 1; kept while the object is hidden, and never reused.
float32 x
float32 y
float32 velocity_x   # Pixels a second, without the camera's own turning.
float32 velocity_y
float32 radius       # Of a disc with the object's area.
float32 uncertainty  # Standard deviation of the position; it grows while the object is hidden.
bool hidden          # Less than half of it can be seen, so its place is a prediction.

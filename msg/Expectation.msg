# What a forward model expects to see for one pose and movement.

float32[] grid             # The motion it should cause, laid out as MotionGrid's cells.
uint32 width               # Of body and look; 0 for the paper method.
uint32 height
uint8[] body               # Row by row: the chance, 0 to 255, that the body covers each pixel.
uint8[] look               # The body's colours, bgr8.
float64 uncertainty        # Distance from the learned poses; above 1 the model can't judge, and body is flat.
float64[] camera_rotation  # Rotation vector (rad) from the reference view, in the optical frame.

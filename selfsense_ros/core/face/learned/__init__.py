"""The default method: imagine the face, read the one in view, and weigh the evidence."""

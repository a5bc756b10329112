"""What a body model learns from, and how that is gathered."""

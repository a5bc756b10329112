# How one model's evidence becomes a verdict.

float64 smoothing_s  # Time constant of the running mean of evidence that makes the score.
float64 threshold    # Scores above it are external.
float64 slope        # The log-odds of an external cause are slope * score + intercept.
float64 intercept

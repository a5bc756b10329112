"""A robot head with six servos, before a mirror or a partner."""

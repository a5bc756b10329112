"""What the mirror tests of a face and of a whole body share."""

"""What `analyze` writes: the table, the bag and the page."""

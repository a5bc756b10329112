"""What `selfsense check` listens for, and what it concludes."""

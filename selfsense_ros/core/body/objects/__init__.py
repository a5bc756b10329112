"""External objects: tracked behind the body, and missed when they should be seen."""

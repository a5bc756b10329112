"""External objects: followed behind the body, and missed when they should be seen."""

"""What each task type does, and the registry of them."""

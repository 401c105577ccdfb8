"""What the nodes work with: one run's resources, its stored results and its task board."""

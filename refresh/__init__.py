"""What changed in the sources, and what that touches in a report."""

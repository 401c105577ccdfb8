"""The one gateway for chat calls, and the small local models."""

"""What the companion can call, and the one gate that each call passes."""

"""What is made from a completed frame, on arrays."""

"""Training: samples, corruptions, the optimiser and the loop."""

"""Procedural indoor scenes with exact depth and labels, and simulated sensors that look at them."""

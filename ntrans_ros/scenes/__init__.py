"""Procedural indoor scenes with exact depth and labels, rendered in PyTorch."""

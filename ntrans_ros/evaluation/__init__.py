"""Accuracy and speed, beside the baselines."""

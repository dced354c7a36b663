"""Completing the depth in recorded bags, with no ROS installed."""

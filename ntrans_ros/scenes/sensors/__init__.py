"""Simulated depth sensors: from a picture and its true depth to the raw depth that a device would give."""

"""Cameras, poses, units and planes, on arrays."""

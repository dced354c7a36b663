"""Taking an object out of a frame: the depth behind it, and a picture without it."""

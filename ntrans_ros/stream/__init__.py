"""One camera's frames over time, for the node and for bags alike."""

"""Running the network on frames."""

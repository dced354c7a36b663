"""Image files and data sets on disk."""

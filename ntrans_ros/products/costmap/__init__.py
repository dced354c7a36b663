"""A graded map of what is in a robot's way. `mapper.Mapper.update` shows the whole method."""

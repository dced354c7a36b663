"""An obstacle course: short episodes of a robot that drives forward, each with the costs that its map must hold."""

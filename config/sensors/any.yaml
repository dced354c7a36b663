# No sensor in particular: the topics come from the command line, and the parameters keep their defaults.
parameters: {}

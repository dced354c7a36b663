"""Between ROS messages and arrays. Messages are read by their fields, so nothing here imports ROS."""

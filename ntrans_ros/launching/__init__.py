"""What the launch files start. `plan` decides it without ROS, and `description` hands it to `launch`."""

# For sensors that measure few pixels, such as a lidar projected into the image. Pass it as params_file.
/**:
  ros__parameters:
    min_valid_fraction: 0.0

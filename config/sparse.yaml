# For depth images with few measured pixels. Pass it as params_file. A lidar on depth/points does not need it.
/**:
  ros__parameters:
    min_valid_fraction: 0.0

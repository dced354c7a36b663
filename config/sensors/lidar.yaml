# A lidar beside any colour camera. The noise is a rough figure for each lidar.
parameters: {noise_floor: 0.02, noise_growth: 0.0}
lidars:
  mid360:  # livox_ros_driver2, with xfer_format 0
    points: /livox/lidar
  ouster:  # ouster_ros
    points: /ouster/points
  velodyne:  # velodyne_pointcloud
    points: /velodyne_points
    parameters: {noise_floor: 0.03}

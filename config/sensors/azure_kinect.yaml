# The driver has no camera name, so camera_name is its namespace. 720P is its smallest colour mode.
defaults:
  rgb: /{camera_name}/rgb/image_raw
  depth: /{camera_name}/depth_to_rgb/image_raw
frame: rgb_camera_link
parameters: {max_range: 3.8, noise_floor: 0.011, noise_growth: 0.0005}
driver:
  package: azure_kinect_ros_driver
  namespace: "{camera_name}"
  arguments:
    - launch_file:=driver.launch.py
    - color_resolution:=720P
    - depth_mode:=NFOV_UNBINNED
    - fps:=30
    - point_cloud:=false
    - rgb_point_cloud:=false
    - overwrite_robot_description:=false  # or it replaces the robot's /robot_description

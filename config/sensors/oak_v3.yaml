# depthai_ros_driver 3, under its name on Humble and Jazzy. The camera undistorts rgb/image_raw itself.
defaults:
  camera_name: oak
  rgb: /{camera_name}/rgb/image_raw
  depth: /{camera_name}/stereo/image_raw
frame: "{camera_name}_rgb_camera_optical_frame"
parameters: {rectified: true, max_range: 7.0, noise_floor: 0.002, noise_growth: 0.005}
driver:
  package: depthai_ros_driver_v3
  arguments:
    - launch_file:=driver.launch.py
    - name:={camera_name}
  remappings:
    robot_description: /{camera_name}/robot_description  # or the camera's model replaces the robot's

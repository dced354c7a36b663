# depthai_ros_driver 2. Its aligned depth is rectified, so it matches rgb/image_rect and not rgb/image_raw.
defaults:
  camera_name: oak
  rgb: /{camera_name}/rgb/image_rect
  depth: /{camera_name}/stereo/image_raw
frame: "{camera_name}_rgb_camera_optical_frame"
parameters: {rectified: true, max_range: 7.0, noise_floor: 0.002, noise_growth: 0.005}
driver:
  package: depthai_ros_driver
  arguments:
    - launch_file:=camera.launch.py
    - name:={camera_name}
    - rectify_rgb:=true
  remappings:
    robot_description: /{camera_name}/robot_description  # or the camera's model replaces the robot's

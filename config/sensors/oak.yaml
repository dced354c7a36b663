# depthai_ros_driver 2, which aligns depth by default. Version 3 has the same topics: start it yourself.
defaults:
  camera_name: oak
  rgb: /{camera_name}/rgb/image_raw
  depth: /{camera_name}/stereo/image_raw
frame: "{camera_name}_rgb_camera_optical_frame"
parameters: {max_range: 7.0, noise_floor: 0.002, noise_growth: 0.005}
driver:
  package: depthai_ros_driver
  arguments:
    - launch_file:=camera.launch.py
    - name:={camera_name}

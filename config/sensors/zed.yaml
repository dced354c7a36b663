# zed_wrapper 5.1 or later. For another model: driver_args:=camera_model:=zedx
defaults:
  camera_name: zed
  rgb: /{camera_name}/zed_node/rgb/color/rect/image
  depth: /{camera_name}/zed_node/depth/depth_registered
frame: "{camera_name}_left_camera_frame_optical"
parameters: {rectified: true, max_range: 10.0, noise_floor: 0.002, noise_growth: 0.003}
driver:
  package: zed_wrapper
  arguments:
    - launch_file:=zed_camera.launch.py
    - camera_name:={camera_name}
    - camera_model:=zed2i
    - publish_tf:=false  # or it competes with the robot's own map and odom transforms

# zed_wrapper 5.0 or earlier. For another model: driver_args:=camera_model:=zedx
defaults:
  camera_name: zed
  rgb: /{camera_name}/zed_node/rgb/image_rect_color
  depth: /{camera_name}/zed_node/depth/depth_registered
frame: "{camera_name}_left_camera_optical_frame"
parameters: {rectified: true, max_range: 10.0, noise_floor: 0.002, noise_growth: 0.003}
driver:
  package: zed_wrapper
  arguments:
    - launch_file:=zed_camera.launch.py
    - camera_name:={camera_name}
    - camera_model:=zed2i
    - publish_tf:=false  # or it competes with the robot's own map and odom transforms

# realsense2_camera 4.57.4 or later. A D405's colour comes from its depth module. The noise is a rough figure.
defaults:
  camera_name: camera
  rgb: /camera/{camera_name}/color/image_raw
  depth: /camera/{camera_name}/aligned_depth_to_color/image_raw
frame: "{camera_name}_color_optical_frame"
parameters: {max_range: 1.0, noise_floor: 0.001, noise_growth: 0.011}
driver:
  package: realsense2_camera
  arguments:
    - launch_file:=rs_launch.py
    - camera_name:={camera_name}
    - align_depth.enable:=true
    - depth_module.color_profile:=640,480,30
    - depth_module.depth_profile:=640,480,30

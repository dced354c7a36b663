# realsense2_camera 4.55 or later. The noise is a rough figure for a D435.
defaults:
  camera_name: camera
  rgb: /camera/{camera_name}/color/image_raw
  depth: /camera/{camera_name}/aligned_depth_to_color/image_raw
frame: "{camera_name}_color_optical_frame"
parameters: {max_range: 4.0, noise_floor: 0.001, noise_growth: 0.004}
driver:
  package: realsense2_camera
  arguments:
    - launch_file:=rs_launch.py
    - camera_name:={camera_name}
    - align_depth.enable:=true
    - rgb_camera.color_profile:=640,480,30
    - depth_module.depth_profile:=640,480,30

# A Gemini 330. For another model: driver_args:="launch_file:=femto_bolt.launch.py color_width:=1280 color_height:=720"
defaults:
  camera_name: camera
  rgb: /{camera_name}/color/image_raw
  depth: /{camera_name}/depth/image_raw
frame: "{camera_name}_color_optical_frame"
parameters: {max_range: 5.0, noise_floor: 0.001, noise_growth: 0.003}
driver:
  package: orbbec_camera
  arguments:
    - launch_file:=gemini_330_series.launch.py
    - camera_name:={camera_name}
    - depth_registration:=true
    - color_width:=640
    - color_height:=480

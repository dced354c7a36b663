# camera_name is the sensor's <topic>. Give the sensor an optical frame, or the clouds point the wrong way.
defaults:
  camera_name: rgbd_camera
  rgb: /{camera_name}/image
  depth: /{camera_name}/depth_image
  use_sim_time: "true"
parameters: {max_range: 10.0, noise_floor: 0.001, noise_growth: 0.0}
driver:
  package: ros_gz_bridge
  executable: parameter_bridge
  arguments:
    - /{camera_name}/image@sensor_msgs/msg/Image[gz.msgs.Image
    - /{camera_name}/depth_image@sensor_msgs/msg/Image[gz.msgs.Image
    - /{camera_name}/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo

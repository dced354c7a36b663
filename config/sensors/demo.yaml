defaults: {rgb: /demo/rgb/image, depth: /demo/depth/image, start_driver: "true"}
local_domain: "214"
frame: camera_color_optical_frame
parameters:
  camera_pose: 0 0 1 -0.56 0.56 -0.432 0.432
driver: {package: ntrans_ros, executable: ntrans, arguments: [demo, --camera]}

# The node's parameters at their defaults; docs/node.md describes them. A copy needs only the lines that you change.
/**:
  ros__parameters:
    device: "auto"
    weights: ""
    threads: 2
    max_rate: 0.0
    slop: 0.0
    noise_floor: 0.002
    noise_growth: 0.003
    depth_scale: 0.0
    output_encoding: "32FC1"
    min_valid_fraction: 0.02
    keep_measured: false
    steady: true
    max_relative_uncertainty: 0.03
    rectified: false
    depth_pose: ""
    base_frame: "base_link"
    odom_frame: "odom"
    camera_pose: ""
    max_range: 6.0
    voxel_size: 0.05
    min_voxel_pixels: 3
    min_voxel_area: 0.00015
    max_uncertainty: 0.08
    clearing_sigmas: 2.0
    clear_through_filled: false
    min_height: 0.1
    max_height: 1.5
    step_height: 0.04
    footprint: ""

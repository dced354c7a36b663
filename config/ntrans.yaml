# The node's parameters, at their defaults. docs/node.md describes them.
/**:
  ros__parameters:
    device: auto
    weights: ""
    threads: 2
    max_rate: 0.0
    slop: 0.0
    depth_scale: 0.0
    output_encoding: 32FC1
    min_valid_fraction: 0.02
    noise_floor: 0.002
    noise_growth: 0.003
    rectified: false

# A local costmap that uses ntrans with Nav2's stock layers. Merge it into your own file; see docs/navigation.md.
# In a namespace, write both topics in full, as /robot1/ntrans/obstacles: up to Jazzy, Nav2 looks for a relative
# name below /robot1/local_costmap.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      rolling_window: true
      width: 6
      height: 6
      resolution: 0.05
      plugins: [ntrans_layer, inflation_layer]  # put your lidar's layer first
      ntrans_layer:
        plugin: nav2_costmap_2d::VoxelLayer  # ObstacleLayer clears in 2D, so a ray over a low obstacle erases it
        combination_method: 1  # the maximum, so this layer cannot erase another sensor's marks
        origin_z: -0.1
        z_resolution: 0.125
        z_voxels: 16
        unknown_threshold: 16
        mark_threshold: 0
        max_obstacle_height: 1.9
        observation_sources: ntrans_obstacles ntrans_free_space
        ntrans_obstacles:
          topic: /ntrans/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.1
          max_obstacle_height: 1.8  # the default, 0, drops nearly everything
          obstacle_max_range: 2.5
          expected_update_rate: 0.5  # a period in seconds; with an older cloud Humble waits, and later releases abort the goal
        ntrans_free_space:
          topic: /ntrans/free_space
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0  # rays that end on the floor clear too
          max_obstacle_height: 10.0
          raytrace_max_range: 3.0
          expected_update_rate: 0.5
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55

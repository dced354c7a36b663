# Nav2's costmaps and collision monitor on ntrans, with stock plugins. Merge the parts into your own file.
# For a robot in a namespace, put it before each /ntrans/ topic; docs/navigation.md has the command.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      rolling_window: true  # otherwise the static layer resizes the costmap to the grid
      width: 6
      height: 6
      resolution: 0.05
      update_frequency: 10.0
      trinary_costmap: false  # keeps suspected cells as a cost; otherwise they count as free
      lethal_cost_threshold: 100  # 60 stops the robot wherever the floor gives no depth, even before a black mat
      use_maximum: true  # the grid cannot erase another sensor's marks
      track_unknown_space: false  # with use_maximum, the grid's unknown cells would win over those marks
      plugins: [ntrans_layer, ntrans_watchdog, inflation_layer]  # put your lidar's layer first
      ntrans_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /ntrans/costmap
        map_subscribe_transient_local: false
      # A static layer never goes stale. This layer marks nothing, but stops the robot when ntrans is silent or blind.
      ntrans_watchdog:
        plugin: nav2_costmap_2d::ObstacleLayer
        footprint_clearing_enabled: false
        observation_sources: scan
        scan:
          topic: /ntrans/scan
          data_type: LaserScan
          marking: true  # a source that neither marks nor clears is not watched
          obstacle_max_range: 0.0
          expected_update_rate: 0.5  # a period in seconds
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55

# This one does not roll, so it takes the clouds. It keeps the obstacles that have left the grid.
global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      resolution: 0.05
      track_unknown_space: true
      plugins: [static_layer, ntrans_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      ntrans_layer:
        plugin: nav2_costmap_2d::VoxelLayer  # ObstacleLayer clears in 2D, so a ray over a low obstacle erases it
        combination_method: 1  # the maximum, so this layer cannot erase the map's walls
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
          min_obstacle_height: 0.05
          max_obstacle_height: 1.5  # the default, 0, drops nearly everything
          obstacle_max_range: 2.5
        ntrans_free_space:
          topic: /ntrans/free_space
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0  # rays that end on the floor clear too
          max_obstacle_height: 10.0
          raytrace_max_range: 3.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.55

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    source_timeout: 0.5  # from Jazzy on, an older cloud stops the robot; Humble ignores it
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 1.2
      min_points: 1  # the cloud is thinned and has no speckle, so a chair leg may be one point
      max_points: 0  # the same, for Humble
    observation_sources: [ntrans]  # add your lidar
    ntrans:
      type: pointcloud
      topic: /ntrans/obstacles
      min_height: 0.05
      max_height: 1.5

<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's own shared-memory segment is 512 KB, less than one image, so images are lost and sent again. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ntrans" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>room_for_images</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>

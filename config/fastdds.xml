<?xml version="1.0" encoding="UTF-8"?>
<!--
  For processes that send images. The default shared-memory segment is smaller than one VGA
  frame. This one holds several, and a graph of them still fits a 64 MB /dev/shm.
  It adds no network transport, so the user's own network settings hold.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>selfsense_shm</transport_id>
      <type>SHM</type>
      <maxMessageSize>4194304</maxMessageSize>
      <segment_size>12582912</segment_size>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="selfsense" is_default_profile="true">
    <rtps>
      <!-- A node whose first announcements are missed is found by the next, by default 3 s later. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>500000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>selfsense_shm</transport_id>
      </userTransports>
    </rtps>
  </participant>

  <!-- A reader learns of a lost packet from the next heartbeat, by default 3 s later. -->
  <data_writer profile_name="selfsense_writer" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>30000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>

  <!-- A new client's reply is dropped unless its reader is found in time, by default 0.1 s. -->
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <max_blocking_time>
          <sec>3</sec>
        </max_blocking_time>
      </reliability>
    </qos>
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>30000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>

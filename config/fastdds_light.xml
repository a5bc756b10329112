<?xml version="1.0" encoding="UTF-8"?>
<!--
  For processes that send no images, and so need no more than the default shared memory.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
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

<?xml version="1.0" encoding="UTF-8"?>
<!--
  For the robot's host when the graph is split over two. A datagram larger than one packet is lost
  whole with any of its parts, and the remains clog the receiver's kernel for 30 s. So images are
  sent, and sent again, a packet at a time.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="selfsense" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>1400</value>
          </property>
        </properties>
      </propertiesPolicy>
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

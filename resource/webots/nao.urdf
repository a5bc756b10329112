<?xml version="1.0"?>
<robot name="NAO">
  <webots>
    <!-- The plugin publishes the camera itself, with the same stamp as the joints. -->
    <device reference="CameraTop" type="Camera">
      <ros><enabled>false</enabled></ros>
    </device>
    <plugin type="selfsense_ros.robots.webots.Plugin">
      <camera>CameraTop</camera>
      <fps>12.5</fps>
      <joints>HeadYaw HeadPitch LShoulderPitch LShoulderRoll LElbowYaw LElbowRoll LWristYaw RShoulderPitch RShoulderRoll RElbowYaw RElbowRoll RWristYaw</joints>
    </plugin>
  </webots>
</robot>

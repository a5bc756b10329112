<!-- A Nao's upper body, from its published dimensions and joint limits, in simple shapes. -->
<mujoco model="nao">
  <compiler angle="radian"/>
  <asset>
    <material name="shell" rgba="0.93 0.93 0.95 1" specular="0.4"/>
    <material name="trim" rgba="0.15 0.4 0.8 1" specular="0.4"/>
    <material name="grey" rgba="0.55 0.56 0.6 1"/>
    <material name="dark" rgba="0.18 0.18 0.2 1"/>
  </asset>
  <worldbody>
    <body name="torso">
      <geom type="ellipsoid" size="0.055 0.078 0.095" pos="0 0 0.04" material="shell"/>
      <geom type="ellipsoid" size="0.02 0.045 0.03" pos="0.038 0 0.07" material="trim"/>
      <geom type="cylinder" size="0.018 0.02" pos="0 0 0.135" material="grey"/>
      <body name="head" pos="0 0 0.1265">
        <joint name="HeadYaw" axis="0 0 1" range="-2.08567 2.08567"/>
        <joint name="HeadPitch" axis="0 1 0" range="-0.671952 0.514872"/>
        <geom type="ellipsoid" size="0.056 0.062 0.052" pos="0 0 0.05" material="shell"/>
        <geom type="cylinder" size="0.03" fromto="0 -0.066 0.05 0 0.066 0.05" material="trim"/>
        <geom size="0.011" pos="0.043 0.025 0.047" material="dark"/>
        <geom size="0.011" pos="0.043 -0.025 0.047" material="dark"/>
        <camera name="camera" pos="0.05871 0 0.06364" xyaxes="0 -1 0 0.020944 0 0.999781" fovy="47.64"/>
      </body>
      <body name="LUpperArm" pos="0 0.098 0.1">
        <joint name="LShoulderPitch" axis="0 1 0" range="-2.08567 2.08567"/>
        <joint name="LShoulderRoll" axis="0 0 1" range="-0.314159 1.32645"/>
        <geom type="ellipsoid" size="0.044 0.034 0.038" pos="0.008 0.01 0" material="trim"/>
        <geom type="capsule" size="0.026" fromto="0.03 0.012 0 0.075 0.015 0" material="shell"/>
        <body name="LForearm" pos="0.105 0.015 0">
          <joint name="LElbowYaw" axis="1 0 0" range="-2.08567 2.08567"/>
          <joint name="LElbowRoll" axis="0 0 1" range="-1.54462 0"/>
          <geom type="cylinder" size="0.021 0.019" material="grey"/>
          <geom type="cylinder" size="0.01 0.021" material="dark"/>
          <geom type="ellipsoid" size="0.04 0.027 0.027" pos="0.038 0 0" material="shell"/>
          <body name="LHand" pos="0.05595 0 0">
            <joint name="LWristYaw" axis="1 0 0" range="-1.82387 1.82387"/>
            <site name="LGrip" pos="0.095 0 -0.032" size="0.016 0.016 0.016"/>
            <geom type="cylinder" size="0.0255" fromto="-0.001 0 0 0.003 0 0" material="dark"/>
            <geom type="ellipsoid" size="0.045 0.028 0.024" pos="0.026 0 0" material="shell"/>
            <geom type="ellipsoid" size="0.03 0.02 0.012" pos="0.034 0 0.015" material="trim"/>
            <geom type="box" size="0.014 0.018 0.008" pos="0.057 0 -0.007" material="dark"/>
            <geom type="capsule" size="0.0058" fromto="0.069 0.013 -0.005 0.083 0.0143 -0.008" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.087 0.0143 -0.009 0.097 0.0143 -0.015" material="shell"/>
            <geom type="capsule" size="0.005" fromto="0.1 0.0143 -0.018 0.105 0.013 -0.027" material="grey"/>
            <geom type="capsule" size="0.0058" fromto="0.069 -0.013 -0.005 0.083 -0.0143 -0.008" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.087 -0.0143 -0.009 0.097 -0.0143 -0.015" material="shell"/>
            <geom type="capsule" size="0.005" fromto="0.1 -0.0143 -0.018 0.105 -0.013 -0.027" material="grey"/>
            <geom type="capsule" size="0.0062" fromto="0.048 0 -0.02 0.06 0 -0.034" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.064 0 -0.037 0.077 0 -0.042" material="shell"/>
          </body>
        </body>
      </body>
      <body name="RUpperArm" pos="0 -0.098 0.1">
        <joint name="RShoulderPitch" axis="0 1 0" range="-2.08567 2.08567"/>
        <joint name="RShoulderRoll" axis="0 0 1" range="-1.32645 0.314159"/>
        <geom type="ellipsoid" size="0.044 0.034 0.038" pos="0.008 -0.01 0" material="trim"/>
        <geom type="capsule" size="0.026" fromto="0.03 -0.012 0 0.075 -0.015 0" material="shell"/>
        <body name="RForearm" pos="0.105 -0.015 0">
          <joint name="RElbowYaw" axis="1 0 0" range="-2.08567 2.08567"/>
          <joint name="RElbowRoll" axis="0 0 1" range="0 1.54462"/>
          <geom type="cylinder" size="0.021 0.019" material="grey"/>
          <geom type="cylinder" size="0.01 0.021" material="dark"/>
          <geom type="ellipsoid" size="0.04 0.027 0.027" pos="0.038 0 0" material="shell"/>
          <body name="RHand" pos="0.05595 0 0">
            <joint name="RWristYaw" axis="1 0 0" range="-1.82387 1.82387"/>
            <site name="RGrip" pos="0.095 0 -0.032" size="0.016 0.016 0.016"/>
            <geom type="cylinder" size="0.0255" fromto="-0.001 0 0 0.003 0 0" material="dark"/>
            <geom type="ellipsoid" size="0.045 0.028 0.024" pos="0.026 0 0" material="shell"/>
            <geom type="ellipsoid" size="0.03 0.02 0.012" pos="0.034 0 0.015" material="trim"/>
            <geom type="box" size="0.014 0.018 0.008" pos="0.057 0 -0.007" material="dark"/>
            <geom type="capsule" size="0.0058" fromto="0.069 0.013 -0.005 0.083 0.0143 -0.008" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.087 0.0143 -0.009 0.097 0.0143 -0.015" material="shell"/>
            <geom type="capsule" size="0.005" fromto="0.1 0.0143 -0.018 0.105 0.013 -0.027" material="grey"/>
            <geom type="capsule" size="0.0058" fromto="0.069 -0.013 -0.005 0.083 -0.0143 -0.008" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.087 -0.0143 -0.009 0.097 -0.0143 -0.015" material="shell"/>
            <geom type="capsule" size="0.005" fromto="0.1 -0.0143 -0.018 0.105 -0.013 -0.027" material="grey"/>
            <geom type="capsule" size="0.0062" fromto="0.048 0 -0.02 0.06 0 -0.034" material="grey"/>
            <geom type="capsule" size="0.0054" fromto="0.064 0 -0.037 0.077 0 -0.042" material="shell"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>

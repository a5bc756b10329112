cmake_minimum_required(VERSION 3.16)
project(selfsense_ros)

if("$ENV{ROS_DISTRO}" MATCHES "^[a-i]")
  message(FATAL_ERROR "selfsense supports ROS 2 Jazzy and Kilted, not $ENV{ROS_DISTRO}")
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

# CMake refuses to export NumPy's include folder from a virtual environment inside the checkout.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
endif()

# rosidl installs a Python package of this name, which ament_python_install_package would clash
# with, so the modules are added to it.
ament_get_python_install_dir(python_dir)
install(
  DIRECTORY ${PROJECT_NAME}/
  DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN "*.pyc" EXCLUDE
  PATTERN "__pycache__" EXCLUDE
)

# Calls `main(argument)` of a module.
function(install_executable name module argument)
  configure_file(scripts/executable.in executables/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${name} DESTINATION lib/${PROJECT_NAME})
endfunction()

# A module that sets NODE becomes an executable of its name.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_NAME}/*.py)
foreach(source ${sources})
  file(STRINGS ${source} node REGEX "^NODE = ")
  if(node)
    get_filename_component(executable ${source} NAME_WE)
    string(REGEX REPLACE "\\.py$" "" module ${source})
    string(REPLACE "/" "." module ${module})
    install_executable(${executable} ${PROJECT_NAME}.nodes.common.process "\"${module}\"")
  endif()
endforeach()
install_executable(replay_inputs ${PROJECT_NAME}.cli.replay_inputs "")
install_executable(selfsense ${PROJECT_NAME}.cli.main "")
install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/selfsense DESTINATION bin)
ament_index_register_resource(selfsense_site_packages CONTENT "${Python3_SITELIB}")

# Jazzy has Fast DDS 2. Version 3 renames a tag and the variable that names a profile.
set(heartbeat_tag heartbeat_period)
set(profile_variable FASTDDS_DEFAULT_PROFILES_FILE)
if("$ENV{ROS_DISTRO}" MATCHES "^(jazzy)?$")
  set(heartbeat_tag heartbeatPeriod)
  set(profile_variable FASTRTPS_DEFAULT_PROFILES_FILE)
endif()
ament_index_register_resource(selfsense_profile_variable CONTENT ${profile_variable})
file(GLOB profiles RELATIVE ${PROJECT_SOURCE_DIR} config/fastdds*.xml)
foreach(profile ${profiles})
  file(READ ${profile} text)
  string(REPLACE heartbeatPeriod ${heartbeat_tag} text "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/${profile} "${text}")
  install(FILES ${PROJECT_BINARY_DIR}/${profile} DESTINATION share/${PROJECT_NAME}/config)
endforeach()

install(
  DIRECTORY config launch resource
  DESTINATION share/${PROJECT_NAME}
  PATTERN "fastdds*.xml" EXCLUDE
  PATTERN "*.pyc" EXCLUDE
  PATTERN "__pycache__" EXCLUDE
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

cmake_minimum_required(VERSION 3.16)
project(selfsense_ros)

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

# A module that sets NODE becomes an executable of its name.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_NAME}/*.py)
foreach(source ${sources})
  file(STRINGS ${source} node REGEX "^NODE = ")
  if(node)
    get_filename_component(executable ${source} NAME_WE)
    string(REGEX REPLACE "\\.py$" "" module ${source})
    string(REPLACE "/" "." module ${module})
    configure_file(scripts/node.in nodes/${executable} @ONLY)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/nodes/${executable} DESTINATION lib/${PROJECT_NAME})
  endif()
endforeach()

install(PROGRAMS scripts/selfsense DESTINATION bin)
install(PROGRAMS scripts/selfsense DESTINATION lib/${PROJECT_NAME})
install(
  DIRECTORY config launch resource
  DESTINATION share/${PROJECT_NAME}
  PATTERN "*.pyc" EXCLUDE
  PATTERN "__pycache__" EXCLUDE
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

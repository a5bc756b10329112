"""For pip, which installs the commands that need no ROS. colcon uses CMakeLists.txt instead."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

DATA_FOLDERS = {f"selfsense_ros.share.{name}": name for name in ("config", "msg", "resource")}
manifest = ElementTree.parse("package.xml")

setup(
    name=manifest.findtext("name"),
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.12",
    install_requires=Path("requirements/runtime.txt").read_text().splitlines(),
    packages=[*find_packages(include=["selfsense_ros*"]), *DATA_FOLDERS],
    package_dir=DATA_FOLDERS,
    package_data={
        "selfsense_ros": ["py.typed", "report/*.html", "report/*.css", "report/*.js"],
        **{package: ["**/*"] for package in DATA_FOLDERS},
    },
    entry_points={"console_scripts": ["selfsense = selfsense_ros.cli.main:main"]},
)

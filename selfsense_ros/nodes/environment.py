"""What must be set before NumPy is imported and the first node is made."""

import fcntl
import os
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.graph import PACKAGE

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
LOCAL_PROFILES = (Path("DEFAULT_FASTRTPS_PROFILES.xml"), Path("DEFAULT_FASTDDS_PROFILES.xml"))
SHARED_MEMORY = Path("/dev/shm")
CLAIMED_WITHIN_S = 1.0
LARGE_BLOCK_BYTES = 16 << 20


def require_ros() -> None:
    if not all(map(find_spec, ("rclpy", "selfsense_ros.msg"))):
        raise SelfsenseError(
            "This command needs ROS 2 and the built package: build it in a colcon workspace, "
            "or run `make setup` in a clone on x86-64 Linux."
        )


def limit_threads() -> None:
    """One thread for BLAS, torch and OpenCV, or as many as OMP_NUM_THREADS says."""
    for name in THREAD_VARIABLES:
        os.environ.setdefault(name, os.environ.get("OMP_NUM_THREADS", "1"))


def reuse_freed_memory() -> None:
    """glibc hands a freed frame back to the kernel, and faults the next one in page by page,
    until it has seen a larger block freed: see M_MMAP_THRESHOLD in mallopt(3)."""
    bytes(LARGE_BLOCK_BYTES)


def dds_environment(profile: str) -> dict[str, str]:
    """What applies a shipped Fast DDS profile; nothing if the user has one."""
    from ament_index_python import get_resource

    if any(map(os.environ.get, PROFILE_VARIABLES)) or any(map(Path.exists, LOCAL_PROFILES)):
        return {}
    # The build has fitted both to its version of Fast DDS.
    variable, prefix = get_resource("selfsense_profile_variable", PACKAGE)
    return {variable: str(Path(prefix, "share", PACKAGE, "config", profile))}


def configure_dds(sends_images: bool) -> None:
    """The profile for images adds a transport, so it yields to a user who has chosen them."""
    large = sends_images and not os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")
    os.environ.update(dds_environment("fastdds.xml" if large else "fastdds_light.xml"))


def host_environment(host: str) -> dict[str, str]:
    """For every process of one host's share of the graph, drivers included."""
    return dds_environment("fastdds_network.xml") if host == "robot" else {}


def isolate(domain: int) -> None:
    """Keep this process and its children to one DDS domain, on this machine only."""
    for name in (*PROFILE_VARIABLES, "CYCLONEDDS_URI", "ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS"):
        os.environ.pop(name, None)
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def remove_dead_segments(folder: Path = SHARED_MEMORY) -> None:
    """Free the shared memory of killed processes, as `fastdds shm clean` does.

    Fast DDS holds a lock on `<segment>_el` for as long as the segment's owner lives.
    """
    for lock in folder.glob("fast*s_" + "[0-9a-f]" * 16 + "_el"):
        with suppress(OSError), lock.open("rb") as file:
            if time.time() - lock.stat().st_mtime > CLAIMED_WITHIN_S:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()

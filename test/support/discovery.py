"""With Fast DDS's defaults, one node in three is found 3 s late. All else is left as it is."""

import os
from pathlib import Path

from selfsense_ros.nodes.environment import PROFILE_VARIABLES


def announce_often():
    """Unless this process has a profile already."""
    if not any(map(os.environ.get, PROFILE_VARIABLES)):
        os.environ |= dict.fromkeys(PROFILE_VARIABLES, str(Path(__file__).with_suffix(".xml")))

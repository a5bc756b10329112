"""Where the package's data folders are, however it was installed."""

from pathlib import Path
from typing import Literal

from selfsense_ros.core.errors import SelfsenseError

PACKAGE = Path(__file__).resolve().parents[1]


def share_path(folder: Literal["config", "msg", "resource"]) -> Path:
    """Look in a wheel, a checkout, and then the share folder of a colcon install."""
    installs = (prefix / "share" / PACKAGE.name for prefix in PACKAGE.parents)
    for root in (PACKAGE / "share", PACKAGE.parent, *installs):
        is_ours = root != PACKAGE.parent or (root / "pyproject.toml").is_file()
        if is_ours and (root / folder).is_dir():
            return root / folder
    raise SelfsenseError(f"The package's {folder} folder is missing; reinstall selfsense_ros.")

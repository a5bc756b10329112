"""Whether a frame's mask can be relied on."""

from selfsense_ros.core.body.results import Agency

MISMATCH = "the body does not fit its joints"


def mask_doubt(agency: Agency) -> str:
    """Why not; empty if it can."""
    if not agency.known:
        return agency.reason or "the frame can't be judged"
    return MISMATCH if agency.cause == "mismatch" else ""

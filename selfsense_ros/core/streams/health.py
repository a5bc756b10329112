"""Counts of what went wrong with the inputs, and what each means for the user."""

from collections import Counter
from enum import Enum


class Fault(Enum):
    ZERO_IMAGE_STAMPS = "Some images are stamped zero; their arrival times stand in."
    ZERO_JOINT_STAMPS = "Some joint states are stamped zero; their arrival times stand in."
    UNRELATED_CLOCKS = "Camera and joints are stamped on unrelated clocks; paired by receive time."
    BACKWARD_JUMPS = "Time jumped back, as in a looped bag; the history was cleared."
    UNUSABLE_JOINT_STATES = "Joint states with NaN or too few positions were skipped."
    CONFLICTING_JOINT_STATES = "Conflicting publishers give the same joints; stop all but one."
    UNUSABLE_COMMANDS = "Commands with NaN, no points or times out of order were skipped."


class Faults(Counter[Fault]):
    def health(self) -> dict[str, str]:
        """A count of each fault seen, and its warning under a key that starts with `warning`."""
        entries = {}
        for fault, count in self.items():
            name = fault.name.lower().replace("_", " ")
            entries[name] = str(count)
            entries[f"warning: {name}"] = fault.value
        return entries

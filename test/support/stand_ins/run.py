"""Runs a stand-in until SIGINT: `python run.py NAME ARGUMENT...`. `idle` just waits."""

import importlib
import signal
import sys
import time
from pathlib import Path

signals = []


def note(number, frame):
    """Ctrl-C arrives twice: from the terminal, and from `launch`."""
    signals.append(number)
    signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, note)
    sys.path[0] = str(Path(__file__).parents[2])
    name = sys.argv.pop(1)
    print(name, *sys.argv[1:], flush=True)
    while name == "idle" and not signals:
        time.sleep(0.1)
    if name != "idle":
        importlib.import_module("support.discovery").announce_often()
        importlib.import_module(f"support.stand_ins.{name}").main(lambda: bool(signals))

"""Running `selfsense`, in this process or as another."""

import sys
from pathlib import Path

from selfsense_ros.cli.main import run

REPOSITORY = Path(__file__).parents[2]
SELFSENSE = [sys.executable, "-m", "selfsense_ros.cli"]


def selfsense(*arguments):
    return run(list(map(str, arguments)))

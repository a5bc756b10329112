import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_node_reference_is_current():
    script = [sys.executable, ROOT / "scripts" / "node_reference.py"]
    fresh = subprocess.run(script, check=True, capture_output=True).stdout
    assert (ROOT / "docs" / "nodes.md").read_bytes() == fresh, "run `make docs`"

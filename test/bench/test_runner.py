"""`make bench`, on a page and scripts of its own."""

import shutil
import subprocess
import sys

import pytest

from support.commands import REPOSITORY

PAGE = """# Results

<!-- bench/crash.py -->
| Old | crash |

<!-- bench/two.py --scale 2 -->
| Old | first |
|---|---|

Prose stays.

| By | hand |

<!-- bench/absent.py -->
| Old | absent |

<!-- bench/two.py --scale 2 -->

End.
"""
SCRIPTS = {
    "crash.py": "print('| Half | done |'); raise SystemExit(3)",
    "absent.py": "print('Left out: needs root.')",
    "two.py": """
import sys
from _tables import Table
table = Table("Row", {"iou": "{:.1f}", "wait": "{} s"})
table.targets({"iou": 0.5}, {"wait": 1})
table.add("a", {"iou": 0.2 * int(sys.argv[2]), "wait": 1, "detail": 7})
Table("Second", {"n": "{}"}).refused("b", ValueError("too short"))
""",
}


@pytest.fixture
def page(tmp_path):
    for folder in ("bench", "docs"):
        (tmp_path / folder).mkdir()
    for name in ("run.py", "_tables.py"):
        shutil.copy(REPOSITORY / "bench" / name, tmp_path / "bench")
    for name, text in SCRIPTS.items():
        (tmp_path / "bench" / name).write_text(text)
    (tmp_path / "docs/results.md").write_text(PAGE)
    return tmp_path / "docs/results.md"


def bench(page, *arguments, **options):
    command = [sys.executable, page.parents[1] / "bench/run.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_tables_are_written_past_a_crash_and_a_script_that_is_left_out(page):
    result = bench(page)
    first = (
        "| Row | Iou | Wait |\n|---|--:|--:|\n| *Target* | ≥0.5 | ≤1 s |\n| a | **0.4** | 1 s |\n"
    )
    second = "| Second | N |\n|---|--:|\n| b | **Refused** |\n"
    expected = PAGE.replace("| Old | first |\n|---|---|\n", first)
    assert page.read_text() == expected.replace("\nEnd.", f"{second}\nEnd.")
    assert result.returncode == 1
    assert result.stdout.splitlines()[-3:] == [
        "crash.py: Failed, and its tables are unchanged: it ended with status 3.",
        "two.py --scale 2: Written. Misses: 2.",
        "absent.py: Left out: needs root.",
    ]
    assert "detail 7" in result.stderr and "too short" in result.stderr


def test_saved_output_is_taken_only_if_it_fits(page):
    for command in ("two.py --scale 2", "two.py"):
        assert bench(page, command, "--saved", "-", input="| New |").returncode
    assert page.read_text() == PAGE
    saved = "Progress\n| New |\nA remark\n|---|\n| \\1 |"
    assert not bench(page, "crash.py", "--saved", "-", input=saved).returncode
    assert page.read_text() == PAGE.replace("| Old | crash |", "| New |\n|---|\n| \\1 |")

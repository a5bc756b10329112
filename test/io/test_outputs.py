import signal
import subprocess
import sys
from pathlib import Path

import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.outputs import atomic_output, check_output, output_folder, unused_path


def tree(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def write_bag(path, *parts):
    path.mkdir()
    for name in ("metadata.yaml", *parts):
        (path / name).write_text("")


def test_existing_file_is_replaced_only_by_force(tmp_path):
    path = tmp_path / "new folder" / "model"
    with atomic_output(path) as staged:
        staged.write_text("first")
    with pytest.raises(SelfsenseError, match="--force"), atomic_output(path):
        pytest.fail("the work should not have started")
    with atomic_output(path, force=True) as staged:
        staged.write_text("second")
    assert tree(tmp_path) == {"new folder/model": "second"}


def test_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(SelfsenseError, match="exists"), atomic_output(tmp_path / "m") as staged:
        staged.write_text("ours")
        (tmp_path / "m").write_text("theirs")
    assert tree(tmp_path) == {"m": "theirs"}


def test_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / "a" / "b", ["c"]) as staging:
        (staging / "c").write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("staged.write_text('half'); os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); staged.write_text('x' * 99)", 1),
    ],
    ids=["killed", "no room"],
)
def test_fault_in_mid_write_leaves_the_old_file(tmp_path, fault, code):
    path = tmp_path / "model"
    path.write_text("old")
    script = (
        "import os, pathlib, resource, sys\n"
        "from selfsense_ros.io.outputs import atomic_output\n"
        f"with atomic_output(pathlib.Path(sys.argv[1]), force=True) as staged: {fault}"
    )
    ran = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert ran.returncode == code
    assert code < 0 or "File too large" in ran.stderr
    assert path.read_text() == "old"


def test_force_replaces_a_bag_whole_and_spares_its_neighbours(tmp_path):
    write_bag(tmp_path / "bag", "bag_0.mcap", "bag_1.mcap")
    (tmp_path / "notes.txt").write_text("mine")
    with output_folder(tmp_path, ["bag"], force=True) as staging:
        write_bag(staging / "bag", "bag.mcap")
    assert tree(tmp_path) == {"bag/metadata.yaml": "", "bag/bag.mcap": "", "notes.txt": "mine"}


def test_force_never_replaces_a_folder_of_other_things(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(SelfsenseError, match="other files"):
        check_output(tmp_path, force=True)


def test_force_never_replaces_a_folder_of_bare_recordings(tmp_path):
    (tmp_path / "monday.mcap").write_text("mine")
    with pytest.raises(SelfsenseError, match="other files"):
        check_output(tmp_path, force=True)


@pytest.mark.parametrize(
    ("output", "source"), [("bag", "bag"), ("bag/a.mcap", "bag"), ("bag", "bag/a.mcap")]
)
def test_force_never_replaces_the_input(tmp_path, output, source):
    write_bag(tmp_path / "bag", "a.mcap")
    with pytest.raises(SelfsenseError, match="replace the input"):
        check_output(tmp_path / output, force=True, inputs=[tmp_path / source])


def test_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "results").write_text("mine")
    with pytest.raises(SelfsenseError, match="not a folder"):
        check_output(tmp_path / "results" / "frames.csv", force=True)


def test_unused_path_counts_up(tmp_path):
    for _ in range(3):
        unused_path(tmp_path / "nao.model").touch()
    assert set(tree(tmp_path)) == {"nao.model", "nao-2.model", "nao-3.model"}

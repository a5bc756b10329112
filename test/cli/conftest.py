import re

import pytest

from selfsense_ros import api
from support.bag_forms import JPEG
from support.bags import (
    babbling,
    body_model,
    brief,
    save,
    visit,
)
from support.commands import REPOSITORY


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with nao.model and the bags babbling, visit and brief."""
    folder = tmp_path_factory.mktemp("files")
    api.save_model(body_model(), folder / "nao.model")
    save(folder / "babbling", babbling(), JPEG)
    save(folder / "visit", visit(), JPEG)
    save(folder / "brief", brief())
    return folder


@pytest.fixture
def refusal(capsys):
    """Checks that a command failed with one line, which matches a pattern."""

    def check(code, pattern):
        lines = [x for x in capsys.readouterr().err.splitlines() if not x.endswith("...")]
        assert code != 0
        assert len(lines) == 1 and re.search(pattern, lines[0]), lines

    return check


@pytest.fixture
def real():
    folder = REPOSITORY.parent / "shared" / "recordings"
    if not folder.is_dir():
        pytest.skip(f"the real recordings are not at {folder}")
    return folder

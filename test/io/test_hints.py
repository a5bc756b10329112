import json

import pytest
from hypothesis import given, settings

from selfsense_ros.core.body.data.hints import MAX_CLICKS, MAX_HINTS, Hint
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.hints import MAX_BYTES, read_hints
from support.damage import damaged

TEXT = '[\n{"stamp_ns": 1750000003666666667, "robot": [[170, 95.5]], "not_robot": []}\n]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "hints").write_text(TEXT, encoding, newline="\r\n")
    assert read_hints(tmp_path / "hints") == [
        Hint(stamp_ns=1750000003666666667, robot=[(170, 95.5)])
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TEXT.replace("not_robot", "notrobot"), "notrobot"),
        (TEXT.replace("95.5", "NaN"), "finite"),
        (TEXT.strip()[1:-1], "top level"),
        ("", "not a hints file"),
        (json.dumps([{"stamp_ns": 1}] * (MAX_HINTS + 1)), "at most"),
        (json.dumps([{"stamp_ns": 1, "robot": [[1, 1]] * (MAX_CLICKS + 1)}]), "at most"),
        (" " * (MAX_BYTES + 1), "past the limit"),
    ],
    ids=range(7),
)
def test_a_mistake_is_named(tmp_path, text, words):
    (tmp_path / "hints").write_text(text)
    with pytest.raises(SelfsenseError, match=words):
        read_hints(tmp_path / "hints")


def test_damage_is_an_error_or_still_hints(tmp_path):
    @settings(max_examples=200, derandomize=True, deadline=None)
    @given(damaged(TEXT.encode(), most_changes=3))
    def check(data):
        (tmp_path / "hints").write_bytes(data)
        try:
            assert all(isinstance(each, Hint) for each in read_hints(tmp_path / "hints"))
        except SelfsenseError as error:
            assert "not a hints file" in str(error)

    check()

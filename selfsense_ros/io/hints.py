"""Hints files."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from selfsense_ros.core.body.data.hints import MAX_HINTS, Hint
from selfsense_ros.core.errors import SelfsenseError

MAX_BYTES = 2**20
_HINTS = TypeAdapter(Annotated[list[Hint], Field(max_length=MAX_HINTS)])


def read_hints(path: Path | str) -> list[Hint]:
    path = Path(path)
    if not path.is_file():
        raise SelfsenseError(f"There is no hints file {path}; `selfsense review` makes one.")
    if path.stat().st_size > MAX_BYTES:
        raise SelfsenseError(f"{path} is past the limit of 1 MiB for hints; check the name.")
    try:
        return _HINTS.validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the top level'}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise SelfsenseError(
        f"{path} is not a hints file ({cause}); it should look like "
        '[{"stamp_ns": 0, "robot": [[x, y]], "not_robot": [[x, y]]}].'
    )

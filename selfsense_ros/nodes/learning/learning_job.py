"""Learning in a subprocess, so that the node keeps answering.

`multiprocessing` would hold a second copy of all that was gathered while it sends it, and can't
start its child out of reach of Ctrl-C.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress

type Learn = Callable[[Progress], Model]
"""Must be picklable: a `functools.partial` of a function in the core."""


class LearningJob[Result]:
    """What `learn` holds must not change until `outcome` is set."""

    def __init__(self, learn: Callable[[Progress], Result]) -> None:
        self.progress = ("Starting to learn", 0.0)
        self.outcome: Result | SelfsenseError | None = None
        # Its own session keeps a terminal's Ctrl-C from it; the node ends it instead.
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self._thread = threading.Thread(target=self._converse, args=(learn,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._process.kill()
        self._thread.join()

    def _converse(self, learn: Callable[[Progress], Result]) -> None:
        requests = cast(IO[bytes], self._process.stdin)
        replies = cast(IO[bytes], self._process.stdout)
        outcome = None
        with suppress(OSError, EOFError, pickle.UnpicklingError), self._process:
            pickle.dump(learn, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            while isinstance(reply := pickle.load(replies), tuple):
                self.progress = reply
            outcome = reply
        self.outcome = outcome or SelfsenseError(
            f"The learning process ended with status {self._process.wait()}; see the node's output."
        )


def _work() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    def end_with_node() -> None:
        os.read(0, 1)
        os._exit(0)

    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError), replies:
        learn = pickle.load(sys.stdin.buffer)
        threading.Thread(target=end_with_node, daemon=True).start()
        try:
            reply(learn(lambda step, done: reply((step, done))))
        except SelfsenseError as error:
            reply(error)


if __name__ == "__main__":
    _work()

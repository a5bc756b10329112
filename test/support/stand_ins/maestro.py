"""A Pololu Maestro on a pseudo-terminal."""

import os
import select
import threading
import tty


class Maestro:
    def __init__(self, pulses=None):
        self.pulses = dict(pulses or {})
        """Quarter microseconds, by channel."""
        self.targets = []
        self.answers = True
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._open = True
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._open = False
        self._thread.join()
        os.close(self._master)
        os.close(self._slave)

    def _serve(self):
        data = b""
        while self._open:
            if select.select([self._master], [], [], 0.05)[0]:
                data += os.read(self._master, 1024)
            while data and len(data) >= (length := {0x84: 4, 0x90: 2}[data[0]]):
                self._obey(*data[:length])
                data = data[length:]

    def _obey(self, command, channel, low=0, high=0):
        assert max(channel, low, high) < 0x80
        if command == 0x84:
            self.pulses[channel] = high << 7 | low
            self.targets.append((channel, self.pulses[channel]))
        elif self.answers:
            os.write(self._master, self.pulses.get(channel, 0).to_bytes(2, "little"))

"""Two network namespaces joined by an Ethernet link that loses packets. Needs root and iproute2.

The link is a pair of TAP devices and a thread, since not every kernel has netem.
"""

import fcntl
import os
import random
import select
import shutil
import struct
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

TUN = Path("/dev/net/tun")
TUNSETIFF, IFF_TAP_WITHOUT_INFO = 0x400454CA, 0x1002
ADDRESSES = {"robot": "192.0.2.1", "workstation": "192.0.2.2"}


def can_make_hosts():
    if not (TUN.exists() and shutil.which("ip") and shutil.which("unshare")):
        return False
    return subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0


def on(host):
    """What to put before a command to run it on `host`, which has its own /dev/shm too."""
    script = 'mount -t tmpfs shm /dev/shm && exec "$@"'
    return ["ip", "netns", "exec", _namespace(host), "sh", "-c", script, "sh"]


@contextmanager
def two_hosts(loss, seed=0):
    """Yields counts of the packets `carried` and `lost`, and of their `bytes`."""
    counts, stop = Counter(), threading.Event()
    with ExitStack() as stack:
        ends = [_make_host(stack, host) for host in ADDRESSES]
        thread = threading.Thread(target=_carry, args=(ends, loss, seed, counts, stop))
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield counts


def _namespace(host):
    return f"selfsense-{os.getpid()}-{host}"


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def _make_host(stack, host):
    namespace, device = _namespace(host), f"ss{os.getpid()}{host[0]}"
    _ip("netns", "add", namespace)
    stack.callback(_ip, "netns", "delete", namespace)
    tap = os.open(TUN, os.O_RDWR)
    stack.callback(os.close, tap)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", device.encode(), IFF_TAP_WITHOUT_INFO))
    _ip("link", "set", device, "netns", namespace)
    _ip("-n", namespace, "address", "add", f"{ADDRESSES[host]}/24", "dev", device)
    for name in ("lo", device):
        _ip("-n", namespace, "link", "set", name, "up")
    return tap


def _carry(ends, loss, seed, counts, stop):
    chance = random.Random(seed)
    while not stop.is_set():
        for source in select.select(ends, [], [], 0.1)[0]:
            packet = os.read(source, 2048)
            counts["bytes"] += len(packet)
            lost = chance.random() < loss
            counts["lost" if lost else "carried"] += 1
            if not lost:
                os.write(ends[source == ends[0]], packet)

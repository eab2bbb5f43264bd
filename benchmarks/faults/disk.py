"""A small filesystem of the harness's own, so that a disk can be filled without touching the machine's."""

import errno
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MEGABYTES = 300


class NoDisk(Exception):
    """Says why none could be mounted."""


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    command = ["mount", "-t", "tmpfs", "-o", f"size={MEGABYTES}m,mode=755", "simulacra-faults", folder]
    try:
        mounting = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        raise NoDisk(f"mount cannot be run: {error.strerror}") from error
    if mounting.returncode:
        raise NoDisk(" ".join(mounting.stderr.split()))
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Ballast:
    """A file that takes all the room there is."""

    def __init__(self, disk: Path) -> None:
        size = os.statvfs(disk)
        if not disk.is_mount() or size.f_blocks * size.f_frsize > MEGABYTES * 2**20:
            raise NoDisk(f"{disk} is not a small filesystem of its own, so it will not be filled")
        self.path = disk / "ballast"

    def fill(self) -> None:
        with self.path.open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(2**18))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def keep_full(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.fill()
            time.sleep(0.05)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

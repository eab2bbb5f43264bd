"""File locks between commands. The system releases them when their holder dies, so none is ever stale."""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

from simulacra_site.local.notices import notice

_threads: dict[Path, threading.Lock] = {}


class Lock:
    """One handle on a lock file. Not `filelock`, which has no shared mode and no descriptor to hand to a child."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.file = path.open("a")

    def share(self) -> None:
        fcntl.flock(self.file, fcntl.LOCK_SH)

    def take(self) -> None:
        fcntl.flock(self.file, fcntl.LOCK_EX)

    def try_take(self) -> bool:
        try:
            fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def release(self) -> None:
        # Closing alone would leave the lock with any forked child.
        fcntl.flock(self.file, fcntl.LOCK_UN)
        self.file.close()

    def __enter__(self) -> "Lock":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.release()


@contextmanager
def exclusively(path: Path, *, waiting_for: str | None = None) -> Iterator[Lock]:
    # Our own threads queue first, so that whoever still holds the file is another command.
    with _threads.setdefault(path, threading.Lock()), Lock(path) as lock:
        if not lock.try_take():
            if waiting_for:
                notice(f"Waiting for another command that is {waiting_for}…")
            lock.take()
        yield lock

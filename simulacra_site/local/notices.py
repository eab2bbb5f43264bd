"""Tells the person at the terminal what is going on, leaving stdout to a command's result."""

import sys
from contextlib import suppress

# Takes away a progress bar, which draws itself again below.
CLEAR_LINE = "\r\x1b[K"


def notice(message: str) -> None:
    # A closed terminal must not keep the services from being stopped.
    with suppress(OSError):
        # One write, since threads give notices too. `print` writes the line's end apart.
        sys.stderr.write(f"{CLEAR_LINE if sys.stderr.isatty() else ''}{message}\n")
        sys.stderr.flush()
